COPY (
  FROM read_csv(getvariable('input') || '/*', auto_detect = false, header = false, delim = '\t', quote = '',
    columns = {key: 'VARCHAR', payload: 'VARCHAR'})
  ORDER BY key
) TO (getvariable('output') || '/part-00000') (FORMAT csv, HEADER false, DELIMITER '\t');
