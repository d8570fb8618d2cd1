import org.apache.hadoop.io._
import org.apache.hadoop.io.compress._
import org.apache.hadoop.mapred.{JobConf, SequenceFileOutputFormat}
import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.rdd.RDD

/** Checks the files under ours/ in the given folder, printing a line for each, and writes the same under peer/. */
object HadoopFiles {
  /** One text is longer than a chunk of Hadoop's Snappy and LZ4. */
  def text(i: Long): String = s"é $i " + "xyz" * (if (i == 1234) 200000 else (i % 300).toInt)
  def bytes(i: Long): Array[Byte] = Array.fill((i % 3).toInt)((i % 256).toByte)

  def main(args: Array[String]): Unit = {
    val (dir, rows) = (args(0), args(1).toLong)
    val sc = new SparkContext(new SparkConf())
    val ids = sc.range(0, rows, 1, 1).union(sc.range(0, 0, 1, 1))
    def check[T](name: String, got: RDD[T], want: Long => T): Unit =
      println(s"$name ${got.collect().toSeq == (0L until rows).map(want)}")
    def ours(name: String) = s"$dir/ours/$name"
    val codecs = Map[String, Class[_ <: CompressionCodec]]("deflate" -> classOf[DefaultCodec], "gzip" -> classOf[GzipCodec],
      "snappy" -> classOf[SnappyCodec], "lz4" -> classOf[Lz4Codec])

    for (name <- Seq("snappy", "lz4")) {
      check(s"text-$name", sc.textFile(ours(s"text-$name")), text)
      ids.map(text).saveAsTextFile(s"$dir/peer/text-$name", codecs(name))
    }
    for (name <- args.drop(2)) {
      val Array(codec, layout) = name.split("-")
      check(name, sc.sequenceFile[Long, String](ours(name), 5), i => (i << 33, text(i)))
      val job = new JobConf(sc.hadoopConfiguration)
      for (c <- codecs.get(codec)) {
        job.setBoolean("mapreduce.output.fileoutputformat.compress", true)
        job.set("mapreduce.output.fileoutputformat.compress.codec", c.getName)
        job.set("mapreduce.output.fileoutputformat.compress.type", layout.toUpperCase)
      }
      ids.map(i => (new LongWritable(i << 33), new Text(text(i)))).saveAsHadoopFile(s"$dir/peer/$name",
        classOf[LongWritable], classOf[Text], classOf[SequenceFileOutputFormat[LongWritable, Text]], job)
    }
    check("bytes", sc.sequenceFile[Int, Array[Byte]](ours("bytes")).mapValues(_.toSeq), i => (-i.toInt, bytes(i).toSeq))
    ids.map(i => (-i.toInt, bytes(i))).saveAsSequenceFile(s"$dir/peer/bytes")
    check("null", sc.sequenceFile[NullWritable, Double](ours("null")).values, _ / 8.0)
    ids.map(i => (NullWritable.get, i / 8.0)).saveAsSequenceFile(s"$dir/peer/null", Some(classOf[SnappyCodec]))
    ids.map(i => (NullWritable.get, i / 8.0)).saveAsSequenceFile(s"$dir/peer/bzip2", Some(classOf[BZip2Codec]))
    sc.stop()
  }
}
