SET VARIABLE answer = (
  SELECT concat_ws(' ', count(*), sum(best), max(best))
  FROM (
    SELECT list_sum(max(score, 3)) AS best
    FROM read_csv(getvariable('input') || '/*', auto_detect = false, header = false, columns = {player: 'VARCHAR', score: 'BIGINT'})
    GROUP BY player));
