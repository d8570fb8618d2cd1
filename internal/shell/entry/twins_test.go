package entry

import "testing"

func TestTwinsServeWhereNothingCanTell(t *testing.T) {
	const start = "r := sc.Range(0, 1); var box any; var boxes chan any\n"
	for session, want := range map[string]bool{
		"r":                               true,
		"fmt.Println(r.Count(ctx))":       true,
		"n := r.Union(r, r).Collect(ctx)": true,
		"r = r.Context().Range(0, 2)":     true,
		"var p rdd.PairRDD[int, int]; p = p.Cache()":                                       true,
		"rdd.AsPairs(sc.Parallelize([]rdd.Pair[int, int]{})).ReduceByKey(rdd.Sum)":         true,
		"r.Map[string](func(n int64) string { return fmt.Sprint(n) }).First(ctx)":          true,
		"all := []rdd.RDD[int64]{r}\nfor _, r := range all { r.Union(all...) }; all[0]":    true,
		"func f(sc *rdd.Context) (rdd.RDD[int64], error) { return r, nil }\nx := f(sc)":    true,
		"type T struct{ n int }\nfunc (T) m() {}\nsc.Parallelize([]T{}).Foreach(ctx, T.m)": true,

		"box = r":                     false,
		"box = sc":                    false,
		"box = &r":                    false,
		"box = func(rdd.RDD[int]) {}": false,
		"var b any = r":               false,
		"any(r)":                      false,
		"[]any{r}":                    false,
		"boxes <- r":                  false,
		"map[any]int{}[r]":            false,
		"box == r":                    false,
		"box.(rdd.RDD[int64])":        false,
		"switch box.(type) { case rdd.RDD[int]: }":                      false,
		"for _, box = range []rdd.RDD[int]{} {}":                        false,
		"fmt.Printf(\"%T\", r)":                                         false,
		"var c interface{ Unpersist() }; c = r":                         false,
		"func f() any { return r }\nf()":                                false,
		"func f() (int, rdd.RDD[int64]) { return 0, r }\n_, box = f()":  false,
		"func f[T any](T) {}\nf(r)":                                     false,
		"func f[T any](T) { r.Cache() }\nf(1)":                          false,
		"type T struct{ r rdd.RDD[int64] }\nT{}; r":                     false,
		"{ type T struct{ r rdd.RDD[int64] } }":                         false,
		"type T int\nfunc (T) m() { r.Cache() }\nfunc (T) n() {}\nT(0)": false,
		"collect := r.Collect":                                          false,
	} {
		s := newTestScope(t)
		sources := s.enter(start + session).Sources
		if got := len(sources) > 1 && s.compile(sources[0]) == nil; got != want {
			t.Errorf("whether twins serve is %v for\n%s", got, session)
		}
	}
}
