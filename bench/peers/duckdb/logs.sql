CREATE TEMP TABLE requests AS
SELECT client, split_part(request, ' ', 2) AS endpoint, status, coalesce(size, 0) AS size
FROM read_csv(getvariable('input') || '/*', auto_detect = false, header = false, delim = ' ', quote = '"', nullstr = '-',
  columns = {client: 'VARCHAR', ident: 'VARCHAR', username: 'VARCHAR', time: 'VARCHAR', zone: 'VARCHAR',
    request: 'VARCHAR', status: 'INTEGER', size: 'BIGINT', referer: 'VARCHAR', agent: 'VARCHAR'});

CREATE TEMP MACRO top_ten(field) AS (
  SELECT string_agg(key || '=' || n, ' ' ORDER BY n DESC, key)
  FROM (SELECT COLUMNS(field) AS key, count(*) AS n FROM requests GROUP BY ALL ORDER BY n DESC, key LIMIT 10));

SET VARIABLE answer = concat_ws('; ',
  (SELECT concat_ws(' ', count(*), sum(size), min(size), max(size)) FROM requests),
  top_ten('status'), top_ten('client'), top_ten('endpoint'));
