package hibana

// The jobs that join. q3 and q18 match the queries in ../peers/sql.

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/rdd"
)

func table(args job.Args, name string) string { return filepath.Join(args.Input, name+".parquet") }

// q3 finds the ten unshipped orders of one market segment with the most revenue.
func q3(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	type customer struct {
		Key     int64  `parquet:"c_custkey"`
		Segment string `parquet:"c_mktsegment"`
	}
	type order struct {
		Key      int64     `parquet:"o_orderkey"`
		Customer int64     `parquet:"o_custkey"`
		Date     time.Time `parquet:"o_orderdate"`
		Priority int32     `parquet:"o_shippriority"`
	}
	type item struct {
		Order    int64     `parquet:"l_orderkey"`
		Price    float64   `parquet:"l_extendedprice"`
		Discount float64   `parquet:"l_discount"`
		Shipped  time.Time `parquet:"l_shipdate"`
	}
	type unshipped struct {
		order
		revenue float64
	}
	day := date(1995, time.March, 15)
	customers := sc.Parquet[customer](table(args, "customer")).
		Filter(func(c customer) bool { return c.Segment == "BUILDING" }).
		MapToPair(func(c customer) (int64, bool) { return c.Key, true })
	orders := sc.Parquet[order](table(args, "orders")).
		Filter(func(o order) bool { return o.Date.Before(day) }).
		KeyBy(func(o order) int64 { return o.Customer }).
		Join(customers).
		MapToPair(func(_ int64, j rdd.Joined[order, bool]) (int64, order) { return j.Left.Key, j.Left })
	top, err := sc.Parquet[item](table(args, "lineitem")).
		Filter(func(i item) bool { return i.Shipped.After(day) }).
		MapToPair(func(i item) (int64, float64) { return i.Order, i.Price * (1 - i.Discount) }).
		Join(orders).
		MapValues(func(j rdd.Joined[float64, order]) unshipped { return unshipped{j.Right, j.Left} }).
		ReduceByKey(func(a, b unshipped) unshipped { return unshipped{a.order, a.revenue + b.revenue} }).
		Values().
		TopFunc(ctx, 10, func(a, b unshipped) int { return cmp.Or(cmp.Compare(a.revenue, b.revenue), b.Date.Compare(a.Date)) })
	var answer strings.Builder
	for _, u := range top {
		fmt.Fprintf(&answer, "%d %.4f %s %d ", u.Key, u.revenue, u.Date.Format(time.DateOnly), u.Priority)
	}
	return answer.String(), err
}

// q18 finds the hundred dearest orders of more than 300 pieces. It leaves out the customer's name.
func q18(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	type item struct {
		Order    int64   `parquet:"l_orderkey"`
		Quantity float64 `parquet:"l_quantity"`
	}
	type order struct {
		Key      int64     `parquet:"o_orderkey"`
		Customer int64     `parquet:"o_custkey"`
		Date     time.Time `parquet:"o_orderdate"`
		Price    float64   `parquet:"o_totalprice"`
	}
	large := sc.Parquet[item](table(args, "lineitem")).
		MapToPair(func(i item) (int64, float64) { return i.Order, i.Quantity }).
		ReduceByKey(rdd.Sum).
		Filter(func(_ int64, quantity float64) bool { return quantity > 300 })
	top, err := sc.Parquet[order](table(args, "orders")).
		KeyBy(func(o order) int64 { return o.Key }).
		Join(large).
		Values().
		TopFunc(ctx, 100, func(a, b rdd.Joined[order, float64]) int {
			return cmp.Or(cmp.Compare(a.Left.Price, b.Left.Price), b.Left.Date.Compare(a.Left.Date))
		})
	var answer strings.Builder
	for _, j := range top {
		fmt.Fprintf(&answer, "%d %d %s %.2f %.2f ", j.Left.Customer, j.Left.Key, j.Left.Date.Format(time.DateOnly), j.Left.Price, j.Right)
	}
	return answer.String(), err
}

// sales returns n pairs, ten for each key, in no order.
func sales(sc *rdd.Context, n int64) rdd.PairRDD[int64, int64] {
	return sc.Range(0, n).MapToPair(func(i int64) (int64, int64) { return i * 7919 % max(n/10, 1), i })
}

// lookUp sums the sales of one product in 100.
func lookUp(opts ...rdd.Option) func(context.Context, *rdd.Context, job.Args) (string, error) {
	return func(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
		products := sc.Range(0, args.Size/1000).MapToPair(func(i int64) (int64, int64) { return 100 * i, i })
		return summary(ctx, sales(sc, args.Size).Join(products, opts...).MapValues(func(j rdd.Joined[int64, int64]) int64 { return j.Right }))
	}
}

// lookUpOuter gives the same answer with an outer join, which must shuffle every sale.
func lookUpOuter(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	products := sc.Range(0, args.Size/1000).MapToPair(func(i int64) (int64, int64) { return 100 * i, i })
	return summary(ctx, sales(sc, args.Size).LeftOuterJoin(products).
		Filter(func(_ int64, j rdd.Joined[int64, rdd.Optional[int64]]) bool { return j.Right.OK }).
		MapValues(func(j rdd.Joined[int64, rdd.Optional[int64]]) int64 { return j.Right.Value }))
}

// cachedRounds looks up a thousand keys in a cached table, in each of some rounds.
func cachedRounds(rounds int64) func(context.Context, *rdd.Context, job.Args) (string, error) {
	return func(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
		table := sales(sc, args.Size).GroupByKey().Cache()
		var found int64
		for round := range rounds {
			n, err := sc.Range(0, 1000).MapToPair(func(i int64) (int64, int64) { return (i + round) % max(args.Size/10, 1), i }).Join(table).Count(ctx)
			if err != nil {
				return "", err
			}
			found += n
		}
		return fmt.Sprint(found / rounds), nil
	}
}
