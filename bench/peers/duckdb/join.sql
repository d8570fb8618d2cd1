CREATE TEMP MACRO urls(name) AS TABLE
FROM read_csv(getvariable('input') || '/' || name, auto_detect = false, header = false, columns = {url: 'VARCHAR'});

SET VARIABLE answer = (SELECT count(*) FROM urls('found.txt') ANTI JOIN urls('seen.txt') USING (url));
