// Interprets the pipelines of a JSON file on Spark, several at once, and writes their outcomes.

import java.io.File
import java.nio.file.{Files, Paths, StandardOpenOption}
import java.util.concurrent.{Callable, Executors}

import scala.collection.mutable.ArrayBuffer
import scala.jdk.CollectionConverters._
import scala.util.control.NonFatal

import com.fasterxml.jackson.databind.json.JsonMapper
import com.fasterxml.jackson.module.scala.DefaultScalaModule
import org.apache.spark._
import org.apache.spark.rdd.RDD
import org.apache.spark.storage.StorageLevel

final case class Pipeline(Seed: Long, Steps: Array[Step], Actions: Array[Step])
final case class Shape(Partitions: Int, Shuffled: Seq[Boolean])
final case class Outcome(Shapes: Seq[Shape], Results: Seq[Seq[Seq[(Long, Long)]]], Err: String)

final case class Step(Op: String, In: Array[Int], N: Int, Modulo: Boolean, Flag: Boolean, A: Long, B: Long, M: Long,
    Count: Int, Data: Array[Long], InOrder: Boolean, Placed: Boolean, Name: String, Dir: String) {
  def inputs: Seq[Int] = Option(In).toSeq.flatten
  def data: Vector[Long] = Option(Data).toVector.flatten
  def path: String = s"$Dir/$Name"
  def partitioner: Partitioner = if (Modulo) ModuloPartitioner(N) else new HashPartitioner(N)
  def f(x: Long): Long = (A * x + B) % M
  def keep(x: Long): Boolean = (A * x + B) % 7 < Count
  def expand(x: Long): Seq[Long] = Seq(f(x), f(x + 1)).take((x % 3).toInt)
  def mixPartition(v: Long, partition: Int): Long = Functions.mix(v, if (Placed) partition else 0)
}

final case class ModuloPartitioner(numPartitions: Int) extends Partitioner {
  def getPartition(key: Any): Int = (key.asInstanceOf[Long] % numPartitions).toInt
}

object Functions {
  type Row = (Long, Long)
  val Domain = 1008L * 1009
  val Absent = Domain + 1
  def mix(a: Long, b: Long): Long = (31 * a + 7 * b + 1) % Domain
  def combine(a: Long, b: Long): Long = (a + b) % Domain
  def digest(values: Iterable[Long]): Long = mix(values.fold(0L)(combine), values.size)
  def numbers(text: String): Seq[Long] = text.linesIterator.map(_.toLong).toSeq
  def line(r: Row): String = s"${r._1}\t${r._2}"
  def readRows(file: File): Seq[Row] =
    Files.readAllLines(file.toPath).asScala.toSeq.map(_.split("\t")).map(f => (f(0).toLong, f(1).toLong))
}

import Functions._

object Pipelines {
  def main(args: Array[String]): Unit = {
    val json = JsonMapper.builder().addModule(DefaultScalaModule).build()
    val sc = new SparkContext(new SparkConf())
    sc.setCheckpointDir("checkpoints")
    val pool = Executors.newFixedThreadPool(3)
    try {
      val pipelines = json.readValue(new File(args(0)), classOf[Array[Pipeline]])
      val running = pipelines.toSeq.map(p => pool.submit((() => interpret(sc, p)): Callable[Outcome]))
      json.writeValue(new File(args(1)), running.map(_.get()))
    } finally {
      pool.shutdownNow()
      sc.stop()
    }
  }

  def interpret(sc: SparkContext, p: Pipeline): Outcome =
    try {
      val built = ArrayBuffer[RDD[_]]()
      val shapes = p.Steps.toSeq.map { s =>
        val in = s.inputs.map(built)
        val rdd = s.Op.takeWhile(_ != '.') match {
          case "Context" => Sources(sc, s, in.asInstanceOf[Seq[RDD[Long]]])
          case "RDD" => Plain(s, in.asInstanceOf[Seq[RDD[Long]]])
          case "PairRDD" => Pairs(s, in.asInstanceOf[Seq[RDD[Row]]])
        }
        built += rdd
        val paths = shuffles(rdd, in, shuffled = false)
        Shape(rdd.getNumPartitions, if (in.size == 1) paths.distinct else paths)
      }
      Outcome(shapes, p.Actions.toSeq.map(s => Actions(s, built(s.In(0)))), "")
    } catch {
      case NonFatal(e) => Outcome(Nil, Nil, s"$e\n${e.getStackTrace.take(8).mkString("\n")}")
    }

  // Says of each path from rdd back to one of the inputs whether it has a shuffle.
  def shuffles(rdd: RDD[_], inputs: Seq[RDD[_]], shuffled: Boolean): Seq[Boolean] =
    if (inputs.contains(rdd)) Seq(shuffled)
    else rdd.dependencies.flatMap(d => shuffles(d.rdd, inputs, shuffled || d.isInstanceOf[ShuffleDependency[_, _, _]]))

  def stored[T](s: Step, rdd: RDD[T]): RDD[T] =
    if (s.Op.contains("Checkpoint")) {
      rdd.checkpoint()
      rdd
    } else if (s.Op.contains("Cache")) rdd.cache()
    else rdd.persist(if (s.Flag) StorageLevel.DISK_ONLY else StorageLevel.MEMORY_AND_DISK)
}

object Sources {
  def apply(sc: SparkContext, s: Step, in: Seq[RDD[Long]]): RDD[_] = s.Op.stripPrefix("Context.") match {
    case "Parallelize" => sc.parallelize(s.data, s.N)
    case "Range" => sc.range(s.B, s.B + s.data.size, 1, s.N)
    case "TextFile" => sc.textFile(s.path, s.N).map(_.toLong)
    case "WholeTextFiles" => sc.wholeTextFiles(s.path + "/*").values.flatMap(numbers).coalesce(1)
    case "BinaryFiles" => sc.binaryFiles(s.path + "/*").values.flatMap(f => numbers(new String(f.toArray()))).coalesce(1)
    case "BinaryRecords" => sc.binaryRecords(s.path + "/*", 8).flatMap(r => numbers(new String(r))).coalesce(1)
    case "Broadcast" =>
      val shared = sc.broadcast(s)
      in(0).map(x => shared.value.f(x))
    case "AddFile" =>
      sc.addFile(s.path)
      in(0).mapPartitions { xs =>
        val b = numbers(Files.readString(Paths.get(SparkFiles.get(s.Name)))).head
        xs.map(mix(_, b))
      }
  }
}

object Plain {
  def apply(s: Step, in: Seq[RDD[Long]]): RDD[_] = {
    val r = in(0)
    val default = s.N == 0
    s.Op.stripPrefix("RDD.") match {
      case "Map" | "TryMap" => r.map(s.f)
      case "Filter" => r.filter(s.keep)
      case "FilterMap" => r.collect { case x if s.keep(x) => s.f(x) }
      case "FlatMap" | "Process" => r.flatMap(s.expand)
      case "Pipe" => r.pipe(Seq("cat")).map(_.toLong)
      case "MapToPair" => r.map(x => (s.f(x), mix(x, s.A)))
      case "FlatMapToPair" => r.flatMap(x => s.expand(x).map((_, mix(0, x))))
      case "KeyBy" => r.keyBy(s.f)
      case "MapPartitions" => r.mapPartitionsWithIndex { (partition, xs) =>
        val all = xs.toVector
        (all.map(s.mixPartition(_, partition)) ++ Option.when(s.Placed)(all.size.toLong)).iterator
      }
      case "GroupBy" => (if (default) r.groupBy(s.f) else r.groupBy(s.f _, s.partitioner)).mapValues(digest)
      case "SortBy" | "SortFunc" =>
        if (default) r.sortBy(x => (s.f(x), x), !s.Flag) else r.sortBy(x => (s.f(x), x), !s.Flag, s.N)
      case "Distinct" => if (default) r.distinct() else r.distinct(s.N)
      case "Union" => r.context.union(in)
      case "Intersection" => if (default) r.intersection(in(1)) else r.intersection(in(1), s.N)
      case "Subtract" => if (default) r.subtract(in(1)) else r.subtract(in(1), s.N)
      case "Cartesian" => r.cartesian(in(1))
      case "Zip" => r.zip(in(1))
      case "ZipPartitions" => r.zipPartitions(in(1)) { (left, right) =>
        val all = left.toVector
        all.iterator ++ right.map(mix(_, all.size))
      }
      case "ZipWithIndex" => r.zipWithIndex().map(_.swap)
      case "ZipWithUniqueID" => r.zipWithUniqueId().map(_.swap)
      case "RandomSplit" => r.context.union(r.randomSplit(Array(1, 2, 3), s.A).toSeq)
      case "Repartition" => r.repartition(s.N)
      case "Coalesce" => r.coalesce(s.N)
      case "Cache" | "Persist" | "Checkpoint+Context.SetCheckpointDir" => Pipelines.stored(s, r.map(identity))
    }
  }
}

// Spark's RDDs have no broadcast join. This one pairs each left partition with the whole right side.
final class BroadcastJoin(left: RDD[Row], right: RDD[Row])(values: (Long, Seq[Long]) => Seq[Long])
    extends RDD[Row](left.mapPartitions(rows => Iterator(rows.toVector)).cartesian(right.repartition(1).mapPartitions(rows => Iterator(rows.toVector)))) {
  override val partitioner = left.partitioner
  override def getPartitions = firstParent[(Vector[Row], Vector[Row])].partitions
  override def compute(split: Partition, context: TaskContext) =
    firstParent[(Vector[Row], Vector[Row])].iterator(split, context).flatMap { case (lefts, rights) =>
      val byKey = rights.groupMap(_._1)(_._2)
      lefts.iterator.flatMap { case (k, v) => values(v, byKey.getOrElse(k, Nil)).map((k, _)) }
    }
}

object Pairs {
  def apply(s: Step, in: Seq[RDD[Row]]): RDD[_] = {
    val p = in(0)
    val default = s.N == 0
    def grouped = if (default) p.groupByKey() else p.groupByKey(s.partitioner)
    s.Op.stripPrefix("PairRDD.") match {
      case "Keys" => p.keys
      case "Values" => p.values
      case "Map" => p.map { case (k, v) => mix(k, v) }
      case "FlatMap" => p.flatMap { case (k, v) => s.expand(mix(k, v)) }
      case "Pairs" => p.map(_.swap)
      case "MapToPair" => p.map { case (k, v) => (s.f(v), mix(k, v)) }
      case "FlatMapToPair" | "Process" => p.flatMap { case (k, v) => s.expand(v).map((_, mix(k, v))) }
      case "MapValues" => p.mapValues(s.f)
      case "FlatMapValues" => p.flatMapValues(s.expand)
      case "Filter" => p.filter { case (k, v) => s.keep(mix(k, v)) }
      case "SampleByKey" => p.sampleByKey(false, s.data.map(k => (k, if (s.keep(k)) 1.0 else 0.0)).toMap, s.A)
      case "MapPartitions" =>
        p.mapPartitionsWithIndex((partition, rows) => rows.map { case (k, v) => (k, s.mixPartition(v, partition)) }, s.Flag)
      case "Distinct" => if (default) p.distinct() else p.distinct(s.N)
      case "ReduceByKey" => if (default) p.reduceByKey(combine) else p.reduceByKey(s.partitioner, combine _)
      case "FoldByKey" => if (default) p.foldByKey(0)(combine) else p.foldByKey(0, s.partitioner)(combine)
      case "AggregateByKey" =>
        val none = Vector.empty[Long]
        (if (default) p.aggregateByKey(none)(_ :+ _, _ ++ _) else p.aggregateByKey(none, s.partitioner)(_ :+ _, _ ++ _)).mapValues(digest)
      case "CombineByKey" =>
        val create = (v: Long) => (v, 1L)
        val merge = (a: Row, b: Row) => (combine(a._1, b._1), a._2 + b._2)
        val add = (a: Row, v: Long) => merge(a, create(v))
        (if (default) p.combineByKey(create, add, merge) else p.combineByKey(create, add, merge, s.partitioner))
          .mapValues { case (total, n) => mix(total, n) }
      case "GroupByKey" | "MapGroups" => grouped.mapValues(digest)
      case "TopPerKey" => grouped.mapValues(_.toSeq.sorted.reverse.take(3).fold(0L)(mix))
      case "Join" if s.Flag => new BroadcastJoin(p, in(1))((l, rights) => rights.map(mix(l, _)))
      case "LeftOuterJoin" if s.Flag => new BroadcastJoin(p, in(1))((l, rights) => rights.padTo(1, Absent).map(mix(l, _)))
      case "SubtractByKey" if s.Flag => new BroadcastJoin(p, in(1))((l, rights) => if (rights.isEmpty) Seq(l) else Nil)
      case "Join" =>
        (if (default) p.join(in(1)) else p.join(in(1), s.partitioner)).mapValues { case (l, r) => mix(l, r) }
      case "LeftOuterJoin" =>
        (if (default) p.leftOuterJoin(in(1)) else p.leftOuterJoin(in(1), s.partitioner))
          .mapValues { case (l, r) => mix(l, r.getOrElse(Absent)) }
      case "RightOuterJoin" =>
        (if (default) p.rightOuterJoin(in(1)) else p.rightOuterJoin(in(1), s.partitioner))
          .mapValues { case (l, r) => mix(l.getOrElse(Absent), r) }
      case "FullOuterJoin" =>
        (if (default) p.fullOuterJoin(in(1)) else p.fullOuterJoin(in(1), s.partitioner))
          .mapValues { case (l, r) => mix(l.getOrElse(Absent), r.getOrElse(Absent)) }
      case "CoGroup" =>
        (if (default) p.cogroup(in(1)) else p.cogroup(in(1), s.partitioner)).mapValues { case (l, r) => mix(digest(l), digest(r)) }
      case "SubtractByKey" => if (default) p.subtractByKey(in(1)) else p.subtractByKey(in(1), s.partitioner)
      case "SortByKey" => if (default) p.sortByKey(!s.Flag) else p.sortByKey(!s.Flag, s.N)
      case "PartitionBy" => p.partitionBy(s.partitioner)
      case "RepartitionAndSortWithinPartitions" => p.repartitionAndSortWithinPartitions(s.partitioner)
      case "Union" => p.union(in(1))
      case "Repartition" => p.repartition(s.N)
      case "Coalesce" => p.coalesce(s.N)
      case "Cache" | "Persist" | "Checkpoint" => Pipelines.stored(s, p.mapValues(identity))
    }
  }
}

object Actions {
  val largestValue: Ordering[Row] = Ordering.by((r: Row) => (r._2, -r._1))

  def apply(s: Step, rdd: RDD[_]): Seq[Seq[Row]] = {
    val plain = rdd.asInstanceOf[RDD[Long]]
    // A lookup needs the partitioner.
    val rows = rdd.mapPartitions(_.map {
      case x: Long => (0L, x)
      case r => r.asInstanceOf[Row]
    }, preservesPartitioning = true)
    s.Op match {
      case "RDD.Glom" => rows.glom().collect().toSeq.map(_.toSeq)
      case "dataset.SaveAsTextFile" =>
        rows.map(line).saveAsTextFile(s.path)
        new File(s.path).listFiles().toSeq.filter(_.getName.startsWith("part-")).sorted.map(readRows)
      case _ => Seq(result(s, rows, plain))
    }
  }

  def result(s: Step, rows: RDD[Row], plain: RDD[Long]): Seq[Row] = {
    def values(xs: Long*) = xs.map((0L, _))
    def orEmpty(row: => Row) = try Seq(row) catch { case _: UnsupportedOperationException => Seq((-1L, -1L)) }
    s.Op.dropWhile(_ != '.').tail match {
      case "Collect" => rows.collect().toSeq
      case "All" => rows.toLocalIterator.toSeq
      case "Unpersist" =>
        rows.count()
        plain.unpersist(blocking = true)
        rows.collect().toSeq
      case "Count" => values(rows.count())
      case "IsEmpty" => values(if (rows.isEmpty()) 0 else 1)
      case "CountApproxDistinct" => values(rows.map(line).countApproxDistinct(0.02))
      case "First" => orEmpty(rows.first())
      case "Take" => rows.take(s.Count).toSeq
      case "TakeSample" => rows.takeSample(s.Flag, s.Count, s.A).toSeq
      case "TakeOrdered" => rows.takeOrdered(s.Count).toSeq
      case "Top" => rows.top(s.Count).toSeq
      case "TopFunc" | "TopByValue" => rows.top(s.Count)(largestValue).toSeq
      case "Min" => orEmpty(rows.min())
      case "Max" => orEmpty(rows.max())
      case "Reduce" => orEmpty((0L, rows.values.reduce(combine)))
      case "Fold" => values(rows.values.fold(s.B)(combine))
      case "Aggregate" => values(digest(rows.values.aggregate(Vector.empty[Long])(_ :+ _, _ ++ _)))
      case "Stats" =>
        val all = rows.values.stats()
        values(Seq(all.count.toDouble, all.sum, all.min, all.max, all.mean, all.variance).map(java.lang.Double.doubleToLongBits): _*)
      case "Histogram" => values(rows.values.histogram(s.Data.map(_.toDouble)).toSeq: _*)
      case "Sample" => rows.sample(s.Flag, 0.3, s.A).collect().toSeq
      case "CountBy" => plain.map(s.f).countByValue().toSeq
      case "CountByKey" => rows.countByKey().toSeq
      case "CountApproxDistinctByKey" => rows.countApproxDistinctByKey(0.02).collect().toSeq
      case "CollectAsMap" => rows.collectAsMap().toSeq
      case "Lookup" => values(rows.lookup(s.B): _*)
      case "Foreach" =>
        Files.createFile(Paths.get(s.path))
        rows.foreach(r => Files.writeString(Paths.get(s.path), line(r) + "\n", StandardOpenOption.APPEND))
        readRows(new File(s.path))
      case "ForeachPartition" | "ForeachPartition+Context.Accumulator" =>
        val seen = rows.context.collectionAccumulator[Row]
        rows.foreachPartition(_.foreach(seen.add))
        seen.value.asScala.toSeq
      case "Counter" =>
        val sum = rows.context.longAccumulator
        plain.filter { x => sum.add(x); true }.count() // count skips a map over an iterator of known size
        values(sum.sum)
    }
  }
}
