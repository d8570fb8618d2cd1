package main

import (
	"maps"
	"testing"

	"github.com/hibana-go/hibana/rdd"
)

func TestCountWords(t *testing.T) {
	sc, err := rdd.New(t.Context(), rdd.Config{Master: "local[2]"})
	if err != nil {
		t.Fatal(err)
	}
	defer sc.Close()

	got, err := countWords(sc.Parallelize([]string{"to be or", "not to be"})).CollectAsMap(t.Context())
	if want := map[string]int{"to": 2, "be": 2, "or": 1, "not": 1}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
