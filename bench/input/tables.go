package input

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/testing/peer"
)

// LineItemRows is about how many rows TPC-H's table lineitem has at the scale factor 1.
const LineItemRows = 6e6

// LineItems writes TPC-H's lineitem as one Parquet file, as tpchgen-cli does by default.
func LineItems(dir string, rows int64) error { return tpch(dir, "lineitem", rows) }

// Orders is like LineItems, and also writes the tables orders and customer.
func Orders(dir string, lineItems int64) error {
	return tpch(dir, "customer,orders,lineitem", lineItems)
}

func tpch(dir, tables string, lineItems int64) error {
	return peer.TPCHGen(context.Background(), "parquet", "--quiet", "--tables", tables, "--output-dir", dir,
		"--scale-factor", fmt.Sprint(float64(lineItems)/LineItemRows))
}

// LineItemsCSV has DuckDB write lineitem as CSV.
func LineItemsCSV(dir string, rows int64) error {
	return converted(dir, LineItems, rows, func(from string) error { return duckDBCopy(from+"/*.parquet", dir+"/lineitem.csv") })
}

// LineItemsJSON has DuckDB write lineitem as JSON Lines.
func LineItemsJSON(dir string, rows int64) error {
	return converted(dir, LineItems, rows, func(from string) error { return duckDBCopy(from+"/*.parquet", dir+"/lineitem.json") })
}

// LineItemsBySpark has Spark write lineitem as Parquet with zstd. Spark makes every column nullable.
func LineItemsBySpark(dir string, rows int64) error {
	return converted(dir, LineItems, rows, func(from string) error {
		ctx := context.Background()
		root, err := peer.ModuleRoot(ctx)
		if err != nil {
			return err
		}
		program, err := peer.CompileScala(ctx, filepath.Join(root, "bench", "peers", "Query.scala"))
		if err != nil {
			return err
		}
		_, err = program.Run(ctx, peer.SparkRun{Main: "Query", Dir: from, JVM: []string{"-Xmx4g"}, Args: []string{"1",
			fmt.Sprintf("INSERT OVERWRITE DIRECTORY %s USING parquet OPTIONS (compression 'zstd') SELECT * FROM parquet.`%s/lineitem.parquet`",
				peer.SQLString(dir), from)}})
		return err
	})
}

// converted generates an input in a temporary folder beside dir, and calls convert with that.
func converted(dir string, generate Generator, size int64, convert func(from string) error) error {
	from, err := os.MkdirTemp(filepath.Dir(dir), ".staging-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(from)
	if err := generate(from, size); err != nil {
		return err
	}
	return convert(from)
}

// duckDBCopy converts files. Their names give the formats.
func duckDBCopy(from, to string) error {
	_, err := peer.DuckDB(context.Background(), fmt.Sprintf("COPY (FROM %s) TO %s", peer.SQLString(from), peer.SQLString(to)))
	return err
}

var languages = []string{"en", "en", "en", "en", "de", "es", "fr", "ja", "pt", "ru"}

// Articles has DuckDB write a Parquet table that is nearly all text: a title, and a body of about 1 KB.
func Articles(dir string, rows int64) error {
	asCSV := func(dir string, rows int64) error {
		sentence := sentences(50_000)
		return writeLines(dir, "articles.csv", rows+1, func(b []byte, i int64, r *rand.Rand) []byte {
			if i == 0 {
				return append(b, "id,language,title,body"...)
			}
			b = append(sentence(fmt.Appendf(b, "%d,%s,", i, pick(r, languages)), i, r), ',')
			for range 1 + r.IntN(28) {
				b = append(sentence(b, i, r), ". "...)
			}
			return b[:len(b)-1]
		})
	}
	return converted(dir, asCSV, rows, func(from string) error { return duckDBCopy(from+"/articles.csv", dir+"/articles.parquet") })
}

// Events writes a shop's events as JSON Lines in eight gzip files. They are nested, their keys come in any order,
// and some keys are missing.
func Events(dir string, events int64) error {
	const files = 8
	for file := range int64(files) {
		name := fmt.Sprintf("events-%d.json.gz", file)
		var compressed bytes.Buffer
		w, r := gzip.NewWriter(&compressed), seeded(name)
		for i := file * events / files; i < (file+1)*events/files; i++ {
			fmt.Fprintln(w, event(i, r))
		}
		if err := errors.Join(w.Close(), os.WriteFile(filepath.Join(dir, name), compressed.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

var (
	eventKinds = []string{"view", "view", "view", "search", "cart", "purchase", "purchase"}
	countries  = []string{"US", "US", "US", "BR", "DE", "FR", "GB", "IN", "JP", "MX", "NG", "PL"}
	browsers   = []string{"Mozilla/5.0 (X11; Linux x86_64) Firefox/140.0", "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5) Safari/604.1", "curl/8.14.1"}
)

func event(i int64, r *rand.Rand) string {
	object := func(members ...string) string {
		r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		return "{" + strings.Join(members, ",") + "}"
	}
	kind := pick(r, eventKinds)
	members := []string{
		fmt.Sprintf(`"id":%d`, i),
		fmt.Sprintf(`"time":%q`, time.Unix(1_770_000_000+i/10, 0).UTC().Format(time.RFC3339)),
		fmt.Sprintf(`"kind":%q`, kind),
		`"customer":` + object(fmt.Sprintf(`"id":%d`, r.IntN(1e6)), fmt.Sprintf(`"country":%q`, pick(r, countries)), fmt.Sprintf(`"member":%t`, r.IntN(4) == 0)),
		`"client":` + object(fmt.Sprintf(`"agent":%q`, pick(r, browsers)), fmt.Sprintf(`"session":"%016x"`, r.Uint64())),
	}
	if kind == "cart" || kind == "purchase" {
		items, cents := make([]string, 1+r.IntN(4)), 0
		for j := range items {
			quantity, price := 1+r.IntN(3), 99+r.IntN(9900)
			items[j] = object(fmt.Sprintf(`"sku":"A-%05d"`, r.IntN(50_000)), fmt.Sprintf(`"quantity":%d`, quantity), fmt.Sprintf(`"price":%.2f`, float64(price)/100))
			cents += quantity * price
		}
		members = append(members, `"items":[`+strings.Join(items, ",")+"]", fmt.Sprintf(`"total":%.2f`, float64(cents)/100))
	}
	return object(members...)
}
