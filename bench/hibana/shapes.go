package hibana

import (
	"context"
	"fmt"
	"strings"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/rdd"
)

func sumByKey(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	return summary(ctx, sc.TextFile(args.Input).MapToPair(keyAndNumber).ReduceByKey(rdd.Sum))
}

func manyReducers(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	return summary(ctx, sc.TextFile(args.Input).MapToPair(keyAndNumber).GroupByKey(rdd.Partitions(2000)).
		MapValues(func(numbers []int64) (sum int64) {
			for _, n := range numbers {
				sum += n
			}
			return sum
		}))
}

type sale struct {
	country string
	day     int32
	product int64
}

func structKeys(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	sales := sc.TextFile(args.Input).MapToPair(func(line string) (sale, int64) {
		f := strings.Split(line, ",")
		return sale{f[0], int32(number(f[1])), number(f[2])}, number(f[3])
	})
	return summary(ctx, sales.ReduceByKey(rdd.Sum))
}

type post struct {
	title  string
	tags   []string
	quoted *post
}

func (p *post) size() int64 {
	if p == nil {
		return 0
	}
	n := len(p.title)
	for _, tag := range p.tags {
		n += len(tag)
	}
	return int64(n) + p.quoted.size()
}

func postSizes(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	posts := sc.TextFile(args.Input).MapToPair(func(line string) (string, *post) {
		f := strings.Split(line, ",")
		p := &post{title: f[1], tags: strings.Split(f[2], " ")}
		if f[3] != "" {
			p.quoted = &post{title: f[3]}
		}
		return f[0], p
	})
	return summary(ctx, posts.GroupByKey().MapValues(func(posts []*post) (sum int64) {
		for _, p := range posts {
			sum += p.size()
		}
		return sum
	}))
}

func manyKeys(ctx context.Context, sc *rdd.Context, args job.Args) (string, error) {
	const odd = 0x1e3779b97f4a7c15 // so products are distinct, and in no order
	keys, err := sc.Range(0, args.Size).
		MapToPair(func(i int64) (int64, int64) { return i * odd, 1 }).
		ReduceByKey(rdd.Sum).
		Count(ctx)
	if err == nil && keys != args.Size {
		err = fmt.Errorf("%d keys came out of %d", keys, args.Size)
	}
	return fmt.Sprint(keys), err
}
