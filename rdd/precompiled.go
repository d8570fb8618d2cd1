package rdd

// Go compiles the methods of every kind of RDD that a Context's methods lead to again in each program, used or not.
// It leaves out their wrappers, a tenth of a small job's build, for the types that an imported signature names.
// So this method names those that no other does. Nothing calls it.
//
//nolint:unused // only the compiler reads it
func (*Context) precompiled(textRDD, PairRDD[int64, string], PairRDD[int64, []byte], PairRDD[int64, Line], PairRDD[int64, int64]) {
}

// textRDD is RDD[string] under a name that no generic method mentions, since the first mention is the one that counts.
//
//nolint:unused // as above
type textRDD = RDD[string]
