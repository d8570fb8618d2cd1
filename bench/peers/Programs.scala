// The benchmark programs on Spark's RDD API. They match those in ../hibana operation for operation.

import java.io.File
import java.util.Locale

import scala.reflect.ClassTag

import org.apache.commons.io.FileUtils
import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.rdd.RDD

final case class Request(client: String, endpoint: String, status: Int, size: Long)
final case class Sale(country: String, day: Int, product: Long)
final case class Post(title: String, tags: Array[String], quoted: Post) {
  def size: Long = title.length + tags.foldLeft(0)(_ + _.length) + (if (quoted == null) 0 else quoted.size)
}

object Programs {
  def main(args: Array[String]): Unit = {
    val Array(program, input, output, size, runs) = args
    val sc = new SparkContext(new SparkConf().registerKryoClasses(Array(classOf[Request], classOf[Sale], classOf[Post])))
    for (_ <- 1 to runs.toInt) {
      FileUtils.deleteDirectory(new File(output))
      sc.getPersistentRDDs.values.foreach(_.unpersist(blocking = true))
      if (program != "start") System.gc() // so that no run pays for the garbage of the one before
      val started = System.nanoTime()
      val answer = run(sc, program, input, output, size.toInt)
      println(s"${(System.nanoTime() - started) / 1e9}\t$answer")
    }
    sc.stop()
  }

  def run(sc: SparkContext, program: String, input: String, output: String, size: Int): String = {
    // Given a folder and no glob, Hadoop starts a process for each file to read its permissions.
    def lines = sc.textFile(s"$input/*")
    def words = lines.flatMap(_.split(" ")).map((_, 1L))
    program match {
      case "logs" => logs(lines)
      case "wordcount" => topTen(words)
      case "smallfiles" => topTen(words, reducers = Some(4))
      case "sort" =>
        lines.map(line => (line.substring(0, 10), line.substring(11)))
          .sortByKey()
          .map { case (key, value) => key + "\t" + value }
          .saveAsTextFile(output)
        ""
      case "topk" => summary(lines.map(keyAndNumber).groupByKey().mapValues(sumOfThreeBest))
      case "join" =>
        def urls(name: String) = sc.textFile(s"$input/$name").map((_, true))
        urls("found.txt").leftOuterJoin(urls("seen.txt")).filter(_._2._2.isEmpty).count().toString
      case "pagerank" => pageRank(lines)
      case "tasks" => sc.parallelize(Vector.fill(size)(1), size).count().toString
      case "start" => sc.parallelize(1 to 5).map(n => n * n).reduce(_ + _).toString
      case "sum" => summary(lines.map(keyAndNumber).reduceByKey(_ + _))
      case "reducers" => summary(lines.map(keyAndNumber).groupByKey(2000).mapValues(_.sum))
      case "structkeys" =>
        val sales = lines.map(_.split(",")).map(f => (Sale(f(0), f(1).toInt, f(2).toLong), f(3).toLong))
        summary(sales.reduceByKey(_ + _))
      case "pointers" =>
        val posts = lines.map(_.split(",", -1)).map { f =>
          (f(0), Post(f(1), f(2).split(" "), if (f(3).isEmpty) null else Post(f(3), Array.empty, null)))
        }
        summary(posts.groupByKey().mapValues(_.foldLeft(0L)(_ + _.size)))
    }
  }

  def parseRequest(line: String): Request = {
    val endpoint = line.indexOf(' ', line.indexOf('"')) + 1
    val protocol = line.indexOf(' ', endpoint) + 1
    val status = line.indexOf(' ', protocol) + 1
    val size = line.indexOf(' ', status) + 1
    Request(
      line.substring(0, line.indexOf(' ')),
      line.substring(endpoint, protocol - 1),
      line.substring(status, size - 1).toInt,
      if (line.charAt(size) == '-') 0 else line.substring(size, line.indexOf(' ', size)).toLong)
  }

  def logs(lines: RDD[String]): String = {
    val requests = lines.map(parseRequest).cache()
    val sizes = stats(requests.map(_.size.toDouble))
    val statuses = topTen(requests.map(r => (r.status, 1L)))
    val clients = topTen(requests.map(r => (r.client, 1L)))
    val endpoints = topTen(requests.map(r => (r.endpoint, 1L)))
    s"${sizes.count} ${sizes.sum.toLong} ${sizes.min.toLong} ${sizes.max.toLong}; $statuses; $clients; $endpoints"
  }

  def sumOfThreeBest(scores: Iterable[Long]): Long = {
    var first, second, third = 0L
    val each = scores.iterator
    while (each.hasNext) {
      val score = each.next()
      third = math.max(third, math.min(second, score))
      second = math.max(second, math.min(first, score))
      first = math.max(first, score)
    }
    first + second + third
  }

  def pageRank(lines: RDD[String]): String = {
    val links = lines.map(keyAndNumber).map { case (from, to) => (from.toLong, to) }.groupByKey().cache()
    var ranks = links.mapValues(_ => 1.0)
    for (_ <- 1 to 10) {
      ranks = links.join(ranks)
        .flatMap { case (_, (targets, rank)) =>
          val share = rank / targets.size
          targets.iterator.map((_, share))
        }
        .reduceByKey(_ + _)
        .mapValues(0.15 + 0.85 * _)
    }
    val all = stats(ranks.values)
    "%d %.2f %.4f".formatLocal(Locale.ROOT, all.count, all.sum, all.max)
  }

  def topTen[K: ClassTag](counts: RDD[(K, Long)], reducers: Option[Int] = None)(implicit keys: Ordering[K]): String = {
    val order = Ordering.fromLessThan[(K, Long)]((a, b) => a._2 > b._2 || a._2 == b._2 && keys.lt(a._1, b._1))
    val sums = reducers.fold(counts.reduceByKey(_ + _))(counts.reduceByKey(_ + _, _))
    sums.takeOrdered(10)(order).map { case (key, n) => s"$key=$n" }.mkString(" ")
  }

  def summary[K](numbers: RDD[(K, Long)]): String = {
    val all = stats(numbers.map(_._2.toDouble))
    s"${all.count} ${all.sum.toLong} ${all.max.toLong}"
  }

  // Spark's own StatCounter derives the sum from the mean, which would not give an exact answer.
  final class Stats(var count: Long, var sum: Double, var min: Double, var max: Double) extends Serializable {
    def add(n: Long, total: Double, least: Double, most: Double): Stats = {
      count += n
      sum += total
      min = math.min(min, least)
      max = math.max(max, most)
      this
    }
  }

  def stats(numbers: RDD[Double]): Stats =
    numbers.aggregate(new Stats(0, 0, Double.MaxValue, Double.MinValue))(
      (s, x) => s.add(1, x, x, x), (a, b) => a.add(b.count, b.sum, b.min, b.max))

  def keyAndNumber(line: String): (String, Long) = {
    val comma = line.indexOf(',')
    (line.substring(0, comma), line.substring(comma + 1).toLong)
  }
}
