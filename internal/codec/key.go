package codec

import (
	"reflect"
	"sync"
	"unsafe"
)

// Key encodes keys of type K so that comparing bytes compares keys. One encoding thus gives hash,
// equality and order, the same in every process. A Key is safe for concurrent use.
//
// Structs and arrays compare field by field, time.Time by instant and netip.Addr by address. All
// NaNs are one key and sort last; 0 and -0 are one key.
type Key[K any] struct{ plan *keyPlan }

// KeyFor returns the encoding of a shuffle key, or says why K cannot be one.
func KeyFor[K any]() (*Key[K], error) { return keyFor[K](false) }

// OrderFor is like KeyFor, but also accepts slices. They compare element by element, and a nil slice
// equals an empty one.
func OrderFor[K any]() (*Key[K], error) { return keyFor[K](true) }

type keyRule struct {
	typ    reflect.Type
	slices bool
}

var keys sync.Map // keyRule to *Key of its type

func keyFor[K any](slices bool) (*Key[K], error) {
	rule := keyRule{reflect.TypeFor[K](), slices}
	k, ok := keys.Load(rule)
	if !ok {
		pl, err := compileKey(rule)
		if err != nil {
			return nil, err
		}
		k, _ = keys.LoadOrStore(rule, &Key[K]{pl})
	}
	return k.(*Key[K]), nil
}

// Append appends the encoding of *key. A string at the end of a key is its raw bytes, so nothing may
// follow. Integers are big-endian.
func (k *Key[K]) Append(dst []byte, key *K) []byte {
	return appendKey(dst, k.plan.open, borrow(key), 0)
}

// AppendDelimited is like Append, but no encoding is a prefix of another, so more may follow.
func (k *Key[K]) AppendDelimited(dst []byte, key *K) []byte {
	return appendKey(dst, k.plan.ops, borrow(key), 0)
}

// A KeyBatch holds the buffers of [Key.Views]. The zero value is ready to use.
type KeyBatch struct {
	bytes []byte
	views []string
}

// Views returns Append's encoding of each key, valid until b is used again or keys changes.
// If K is a string type, that is keys itself.
func (k *Key[K]) Views(keys []K, b *KeyBatch) []string {
	return k.plan.views(unsafe.Pointer(unsafe.SliceData(keys)), len(keys), b)
}

// Exact reports whether a key can be rebuilt from its encoding. Floats, times and slices cannot.
func (k *Key[K]) Exact() bool { return k.plan.exact }

// DecodeAll sets keys[i] from encoded[i], which Append or Views produced. Strings in the keys may
// alias encoded. It panics unless the encoding is exact.
func (k *Key[K]) DecodeAll(encoded []string, keys []K) {
	k.plan.decodeAll(encoded, borrow(unsafe.SliceData(keys[:len(encoded)])))
}

// Compare returns -1, 0 or 1, as comparing the encodings would.
func (k *Key[K]) Compare(a, b *K) int { return compareKeys(k.plan.ops, borrow(a), borrow(b), 0) }
