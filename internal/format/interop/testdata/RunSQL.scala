import org.apache.spark.sql.SparkSession

/** Runs each argument as an SQL statement, and prints the rows with | between their columns. */
object RunSQL {
  def main(statements: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    try for (statement <- statements; row <- spark.sql(statement).collect()) println(row.mkString("|"))
    finally spark.stop()
  }
}
