SELECT o_custkey, o_orderkey, o_orderdate, o_totalprice, quantity
FROM orders JOIN (SELECT l_orderkey, sum(l_quantity) AS quantity FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 300) large
  ON o_orderkey = l_orderkey
ORDER BY o_totalprice DESC, o_orderdate
LIMIT 100
