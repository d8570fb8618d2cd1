// Package prompt is what compiled entries call: it keeps the prompt's variables and prints values.
package prompt

import (
	"fmt"
	"maps"
	"reflect"
	"sync"
	"unsafe"
)

// A Cell is the number of a prompt variable. Defining a name again makes a new one.
type Cell int

// The variables that every session starts with.
const (
	Ctx Cell = iota
	SC
	// FirstFree is the cell of the first variable that the user defines.
	FirstFree
)

var (
	mu    sync.RWMutex
	cells = map[Cell]any{} // to a pointer to the variable
)

// Keep makes the variable that pointer points to outlast its entry.
func Keep(c Cell, pointer any) {
	mu.Lock()
	defer mu.Unlock()
	cells[c] = pointer
}

// Value returns a copy of a variable.
func Value(c Cell) any { return variable(c).Elem().Interface() }

// Address returns where a variable is. It has no type because declaring a method makes a new type of
// the same layout, which existing variables take on.
func Address(c Cell) unsafe.Pointer { return variable(c).UnsafePointer() }

func variable(c Cell) reflect.Value {
	mu.RLock()
	pointer := cells[c]
	mu.RUnlock()
	if err, refused := pointer.(refusal); refused {
		panic(err)
	} else if pointer == nil {
		panic(fmt.Sprintf("prompt variable %d is gone", c))
	}
	return reflect.ValueOf(pointer)
}

// Retain forgets all other variables, so that what they hold, such as a cached RDD, is freed once no
// closure has it either.
func Retain(live map[Cell]bool) {
	mu.Lock()
	defer mu.Unlock()
	maps.DeleteFunc(cells, func(c Cell, _ any) bool { return !live[c] && globals[c] == "" })
}
