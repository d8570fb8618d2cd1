package main

import (
	"context"
	"database/sql"
	"io"
	"log/slog"
	"math/big"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/vet/testdata/lib"
	"github.com/hibana-go/hibana/rdd"
)

type pipeline struct {
	sc    *rdd.Context
	least int
}

func (p pipeline) keep(n int) bool { return n > p.least }

type lazyClient struct {
	once sync.Once
	db   *sql.DB
}

func refusedCaptures(ctx context.Context, sc *rdd.Context, numbers rdd.RDD[int], db *sql.DB, log *slog.Logger, done chan int) {
	var out io.Writer = os.Stdout
	store, pool := lib.Open(), &sync.Pool{New: func() any { return 0 }}
	_, cancel := context.WithCancel(ctx)
	numbers.Foreach(ctx, func(n int) {
		db.Ping()       // want captures: db, of type *sql.DB, which cannot be sent
		log.Warn("")    // want captures: use Task.Logger
		ctx.Err()       // want captures: use Task.Context
		numbers.Cache() // want captures: join the two RDDs
		sc.UIURL()      // want captures: read what you need from the Context
		done <- n       // want captures: return the values as records
		out.Write(nil)  // want captures: out, of type *os.File
		store.Has(n)    // want captures: store.db, of type *sql.DB
		pool.Get()      // want captures: pool, of type *sync.Pool
		cancel()        // want captures: return an error from the function
	})
	p := pipeline{sc: sc}
	numbers.Filter(p.keep) // want captures: p.sc, of type *rdd.Context
}

func fineCaptures(sc *rdd.Context, numbers rdd.RDD[int], zone *time.Location, lazy *lazyClient, err error) {
	word, large, replacer := regexp.MustCompile(""), big.NewInt(1), strings.NewReplacer()
	client, background, start := &http.Client{Timeout: time.Second}, context.Background(), new(time.Now())
	prices, counter := sc.Broadcast([]int{}), sc.Counter("")
	numbers.Process(func(t *rdd.Task, _ int, _ func(int)) error {
		println(word, large, replacer, client, background, start, zone, lazy, prices.Value(), http.DefaultClient)
		ctx := t.Context()
		go func() { <-ctx.Done() }()
		counter.Add(t, 1)
		return err
	})
}

type visit struct {
	Day  time.Time
	Page *string
}

func keys(ctx context.Context, numbers rdd.RDD[int], posts rdd.RDD[post], lists rdd.RDD[[]int]) {
	numbers.MapToPair(func(int) (visit, int) { return visit{}, 1 }).
		ReduceByKey(rdd.Sum) // want keys: key.Page is a pointer
	posts.Distinct()                                 // want keys: key.Parent is a pointer
	posts.CountApproxDistinct(ctx, 0.1)              // want keys: CountApproxDistinct
	numbers.SortBy(func(n int) any { return n })     // want keys: it is an interface
	numbers.SortBy(func(int) (n big.Int) { return }) // want keys: a library type with hidden fields
	numbers.SortBy(func(int) time.Time { return time.Time{} })
	lists.Distinct()
	posts.Collect(ctx)
}

type base struct{ ID int }

type order struct {
	base
	amount  float64    // want fields: the field amount of order is unexported
	When    time.Time  `csv:"when,unixmili"` // want fields: "unixmili" is ignored
	Cents   int        `parquet:",unix"`     // want fields: it is for a time.Time
	Day     *time.Time `csv:"day,required,layout=Jan 2, 2006" parquet:"day,date"`
	Price   float64    `parquet:"price,decimal(2:18)"`
	scratch int        `csv:"-" parquet:"-"`
	_       int
}

func files(ctx context.Context, sc *rdd.Context) {
	sc.CSV[order]("in").SaveAsParquet(ctx, "out")
}
