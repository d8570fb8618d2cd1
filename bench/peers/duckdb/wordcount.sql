SET VARIABLE answer = (
  WITH words AS (
    SELECT unnest(string_split(line, ' ')) AS word
    FROM read_csv(getvariable('input') || '/*', auto_detect = false, header = false, quote = '', columns = {line: 'VARCHAR'}))
  SELECT string_agg(word || '=' || n, ' ' ORDER BY n DESC, word)
  FROM (SELECT word, count(*) AS n FROM words GROUP BY word ORDER BY n DESC, word LIMIT 10));
