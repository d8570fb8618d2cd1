// Package differential holds only tests. They generate random pipelines from seeds and interpret
// each three ways: on Hibana, on a model made of plain slices and, under the build tag spark, on
// Apache Spark.
//
// The model also tracks what is specified about a dataset, such as whether its order is. Both
// engines must match it in everything specified, and so each other.
package differential
