package main

import (
	"maps"
	"testing"

	"github.com/hibana-go/hibana/rddtest"
)

func TestCountWords(t *testing.T) {
	sc := rddtest.New(t) // refuses what a cluster would, and checks the rules for functions
	got, err := countWords(sc.Parallelize([]string{"to be or", "not to be"})).CollectAsMap(t.Context())
	if want := map[string]int{"to": 2, "be": 2, "or": 1, "not": 1}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
