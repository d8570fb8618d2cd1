package check

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// This file has what is known of the standard library and of package sketch, whose source is not walked.

func words(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		set[word] = true
	}
	return set
}

// libraryName returns a name such as "sort.Ints" or "bytes.Buffer.Reset".
func libraryName(f *types.Func) (owner, name string) {
	if recv := f.Signature().Recv(); recv != nil {
		pkg, typ := nameOf(pointee(recv.Type()))
		return pkg + "." + typ, f.Name()
	}
	if f.Pkg() == nil {
		return "", f.Name()
	}
	return f.Pkg().Path(), f.Name()
}

func isSyncFunction(f *types.Func, names ...string) bool {
	return f.Pkg() != nil && f.Pkg().Path() == "sync" && slices.Contains(names, f.Name())
}

// contents stands for the memory in which a reader or a buffer keeps its bytes.
const contents = indirect + ".contents;"

// library has the summaries of functions by their package or receiver type, and then by name.
var library = map[string]map[string]*Summary{}

func init() {
	add := func(owner, names string, s Summary) {
		if library[owner] == nil {
			library[owner] = map[string]*Summary{}
		}
		for name := range strings.FieldsSeq(names) {
			library[owner][name] = &s
		}
	}
	of := func(param int, way steps) Memory { return Memory{Owner{Kind: parameter, Index: param}, way} }
	writes := func(param int, way steps, guard Guard) Summary {
		return Summary{Effects: []Effect{{Memory: of(param, way), Write: true, Guard: guard}}}
	}
	elements, itself := writes(0, indirect+element, unguarded), writes(receiver, indirect, unguarded)
	inPlace := Summary{Effects: elements.Effects, Result: new(of(0, ""))}
	reads := []Effect{{Memory: of(0, indirect)}}

	add("sort", "Ints Strings Float64s Slice SliceStable Sort Stable", elements)
	add("sort", "Reverse", Summary{Result: new(of(0, ""))})
	add("slices", "Sort SortFunc SortStableFunc Reverse", elements)
	add("slices", "Compact CompactFunc Delete DeleteFunc Replace", inPlace)
	add("slices", "Collect Values All Backward Clone Chunk", Summary{Effects: reads, ResultOrder: Order{Params: []int{0}}})
	add("maps", "Copy DeleteFunc Insert", elements)
	add("maps", "Keys Values All", Summary{Effects: reads, ResultOrder: Order{MapRange: new(Site)}})
	add("container/heap", "Init Push Pop Remove Fix", writes(0, indirect, unguarded))
	add("container/list.List", "Init PushBack PushFront Remove MoveToFront MoveToBack", itself)
	for _, order := range []string{"bigEndian", "littleEndian", "ByteOrder"} {
		add("encoding/binary."+order, "PutUint16 PutUint32 PutUint64", elements)
	}
	add("io", "ReadFull ReadAtLeast", writes(1, indirect+element, unguarded))
	for _, reader := range []string{"io.Reader", "os.File", "bufio.Reader", "bytes.Reader", "strings.Reader"} {
		add(reader, "Read ReadAt", elements)
	}

	add("bufio.Scanner", "Scan", writes(receiver, contents+indirect, unguarded))
	add("bufio.Scanner", "Bytes", Summary{Result: new(of(receiver, contents))})
	add("bufio.Reader", "ReadLine ReadSlice", Summary{Effects: writes(receiver, contents+indirect, unguarded).Effects, Result: new(of(receiver, contents))})
	add("bytes.Buffer", "Reset Truncate", writes(receiver, contents+indirect, unguarded))
	add("bytes.Buffer", "Bytes", Summary{Result: new(of(receiver, contents))})
	add("bytes.Buffer", "Write WriteString WriteByte WriteRune ReadFrom", writes(receiver, indirect+".length;", unguarded))
	add("strings.Builder", "Write WriteString WriteByte WriteRune Reset", itself)
	for _, number := range []string{"Int", "Float", "Rat"} {
		add("math/big."+number, "Set SetInt SetInt64 SetUint64 SetFloat64 SetString SetBytes Add Sub Mul Quo Div Mod Neg Abs Exp Lsh Rsh", itself)
	}
	add("net/url.Values", "Set Add Del", writes(receiver, indirect+element, unguarded))

	for _, typ := range strings.Fields("Int32 Int64 Uint32 Uint64 Uintptr Bool Pointer Value") {
		add("sync/atomic."+typ, "Add Store Swap CompareAndSwap And Or", writes(receiver, indirect, atomically))
		for _, verb := range strings.Fields("Add Store Swap CompareAndSwap And Or") {
			add("sync/atomic", verb+typ, writes(0, indirect, atomically))
		}
	}
	add("sync.Map", "Store LoadOrStore Swap CompareAndSwap Delete LoadAndDelete Clear", writes(receiver, indirect, underLock))
	add("flag", "Parse", Summary{Effects: []Effect{{Memory: Memory{Owner: commandLine}, Write: true}}})
	add("flag.FlagSet", "BoolVar DurationVar Float64Var IntVar Int64Var StringVar TextVar UintVar Uint64Var", writes(0, indirect, unguarded))

	add(module+"/sketch.Quantiles", "Add Merge", itself)
	add(module+"/sketch.Distinct", "Add AddBytes AddInt Merge", itself)
}

func librarySummary(f *types.Func) *Summary {
	owner, name := libraryName(f)
	return library[owner][name]
}

// Many libraries have functions of these names, and they all treat their arguments alike.
var (
	decoders = words("Unmarshal UnmarshalRead UnmarshalStrict Decode DecodeFile")
	scanners = words("Scan Sscan Sscanf Sscanln Fscan Fscanf Fscanln")
	printers = words("Fprint Fprintf Fprintln")
)

// callLibrary is a call of a named function that has no summary.
func (w *walker) callLibrary(f *types.Func, c call, x *ast.CallExpr, args []path) path {
	site := w.seenFrom(Site{}, f, c.pos, true)
	if r, ok := c.args[receiver]; ok {
		w.readAll(r, w.siteAt(c.pos))
	}
	params := f.Signature().Params()
	for i, arg := range args {
		if params.Len() == 0 {
			break
		}
		t, declared := w.Info.TypeOf(x.Args[i]), params.At(min(i, params.Len()-1)).Type()
		switch {
		case decoders[f.Name()] && is[*types.Pointer](t) && takesAnything(declared):
			// A decoder fills the slices and maps that its target already has.
			for _, place := range append(references(w.load(arg.target()), pointee(t)), arg.target()) {
				w.write(place, w.guard, site)
			}
		case scanners[f.Name()] && is[*types.Pointer](t) && takesAnything(declared):
			w.write(arg.target(), w.guard, site)
		case printers[f.Name()] && i == 0 && (isNamed(pointee(t), "bytes", "Buffer") || isNamed(pointee(t), "strings", "Builder")):
			w.write(arg.target().then(fieldStep("length")), w.guard, site)
		case i == 0 && strings.HasPrefix(f.Name(), "Append") && is[*types.Slice](declared) && returnsOnly(f, declared):
			return w.appendTo(args, x, site)
		}
	}
	return w.callUnknown(x, args)
}

func takesAnything(param types.Type) bool {
	if variadic, ok := param.(*types.Slice); ok {
		param = variadic.Elem()
	}
	i, ok := param.Underlying().(*types.Interface)
	return ok && i.Empty()
}

func returnsOnly(f *types.Func, t types.Type) bool {
	results := f.Signature().Results()
	return results.Len() == 1 && types.Identical(results.At(0).Type(), t)
}
