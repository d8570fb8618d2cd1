package build

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// symbolTable is what the Go linker reads of a shared library.
type symbolTable struct {
	header elf.FileHeader
	// sections are the notes, and the data that describes types.
	sections []section
	symbols  []symbol
	// byName has the index of each symbol, in the order of their names in Go.
	byName []int32
	// pointers are the relocations that lead to types, in the order of their addresses. The linker follows them
	// from a global variable's type to those of its fields.
	pointers []pointer
}

type pointer struct {
	address uint64
	kind    uint32
	target  int32
}

type section struct {
	elf.SectionHeader
	data []byte
}

type symbol struct {
	name string
	elf.Sym64
}

// goName drops what tells the two calling conventions of a function apart.
func (s symbol) goName() string {
	return strings.TrimSuffix(strings.TrimSuffix(s.name, ".abi0"), ".abiinternal")
}

func (s symbol) isType() bool {
	return strings.HasPrefix(s.name, "type:") && !strings.HasPrefix(s.name, "type:.")
}

func readSymbolTable(path string) (*symbolTable, error) {
	library, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer library.Close()
	if library.Class != elf.ELFCLASS64 {
		return nil, fmt.Errorf("%s is of class %v", path, library.Class)
	}
	t := &symbolTable{header: library.FileHeader}
	for _, s := range library.Sections {
		kept := section{SectionHeader: elf.SectionHeader{Type: elf.SHT_NULL}} // so that the others keep their numbers
		if s.Type == elf.SHT_NOTE || s.Name == ".rodata" || s.Name == ".data.rel.ro" {
			kept.SectionHeader = s.SectionHeader
			if kept.data, err = s.Data(); err != nil {
				return nil, err
			}
		}
		t.sections = append(t.sections, kept)
	}
	symbols, err := library.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	t.symbols, t.byName = make([]symbol, len(symbols)), make([]int32, len(symbols))
	for i, s := range symbols {
		t.symbols[i] = symbol{s.Name, elf.Sym64{Info: s.Info, Other: s.Other, Shndx: uint16(s.Section), Value: s.Value, Size: s.Size}}
		t.byName[i] = int32(i)
	}
	slices.SortFunc(t.byName, func(a, b int32) int { return strings.Compare(t.symbols[a].goName(), t.symbols[b].goName()) })
	return t, t.readPointers(library.SectionByType(elf.SHT_RELA))
}

func (t *symbolTable) readPointers(relocations *elf.Section) error {
	if relocations == nil {
		return errors.New("the host has no relocations")
	}
	data, err := relocations.Data()
	for r := range slices.Chunk(data, binary.Size(elf.Rela64{})) {
		address, info, addend := t.header.ByteOrder.Uint64(r), t.header.ByteOrder.Uint64(r[8:]), t.header.ByteOrder.Uint64(r[16:])
		if target := int32(elf.R_SYM64(info)) - 1; addend == 0 && target >= 0 && t.symbols[target].isType() {
			t.pointers = append(t.pointers, pointer{address, elf.R_TYPE64(info), target})
		}
	}
	slices.SortFunc(t.pointers, func(a, b pointer) int { return cmp.Compare(a.address, b.address) })
	return err
}

func (t *symbolTable) pointersIn(s symbol) []pointer {
	if !s.isType() {
		return nil
	}
	search := func(address uint64) int {
		i, _ := slices.BinarySearchFunc(t.pointers, address, func(p pointer, address uint64) int { return cmp.Compare(p.address, address) })
		return i
	}
	return t.pointers[search(s.Value):search(s.Value+s.Size)]
}

// linkersOwn start the names that the linker looks up though no object file mentions them.
var linkersOwn = []string{"runtime.", "type:runtime.", "go:link."}

// find returns the indexes, in order, of the symbols that have the names or are the linker's own, and of the
// types that those lead to.
func (t *symbolTable) find(names []string) []int32 {
	var found []int32
	seen := make([]bool, len(t.symbols))
	add := func(i int32) {
		if !seen[i] {
			seen[i], found = true, append(found, i)
		}
	}
	addMatches := func(name string, matches func(goName, name string) bool) {
		at, _ := slices.BinarySearchFunc(t.byName, name, func(i int32, name string) int { return strings.Compare(t.symbols[i].goName(), name) })
		for ; at < len(t.byName) && matches(t.symbols[t.byName[at]].goName(), name); at++ {
			add(t.byName[at])
		}
	}
	for _, prefix := range linkersOwn {
		addMatches(prefix, strings.HasPrefix)
	}
	for _, name := range names {
		addMatches(name, func(a, b string) bool { return a == b })
	}
	for next := 0; next < len(found); next++ { //nolint:intrange // add makes found longer
		for _, p := range t.pointersIn(t.symbols[found[next]]) {
			add(p.target)
		}
	}
	slices.Sort(found)
	return found
}

// excerpt returns an ELF file that has only the symbols which [symbolTable.find] returns.
func (t *symbolTable) excerpt(names []string) []byte {
	order, found := t.header.ByteOrder, t.find(names)
	text, entries, pointers := []byte{0}, []elf.Sym64{{}}, []elf.Rela64{}
	for _, i := range found {
		s := t.symbols[i]
		s.Name, text = uint32(len(text)), append(append(text, s.name...), 0)
		entries = append(entries, s.Sym64)
		for _, p := range t.pointersIn(s) {
			target, _ := slices.BinarySearch(found, p.target)
			pointers = append(pointers, elf.Rela64{Off: p.address, Info: elf.R_INFO(uint32(target+1), p.kind)})
		}
	}
	relocations, _ := binary.Append(nil, order, pointers)
	table, _ := binary.Append(nil, order, entries) // fails only for types of no fixed size
	textIndex := len(t.sections)
	sections := append(slices.Clone(t.sections),
		section{elf.SectionHeader{Type: elf.SHT_STRTAB}, text},
		section{elf.SectionHeader{Type: elf.SHT_DYNSYM, Link: uint32(textIndex)}, table},
		section{elf.SectionHeader{Type: elf.SHT_RELA}, relocations})

	header := elf.Header64{
		Type: uint16(t.header.Type), Machine: uint16(t.header.Machine), Version: uint32(elf.EV_CURRENT),
		Shentsize: uint16(binary.Size(elf.Section64{})), Shnum: uint16(len(sections)), Shstrndx: uint16(textIndex),
	}
	copy(header.Ident[:], elf.ELFMAG+string([]byte{byte(t.header.Class), byte(t.header.Data), byte(elf.EV_CURRENT)}))
	header.Shoff = uint64(binary.Size(header))
	offset := header.Shoff + uint64(header.Shnum)*uint64(header.Shentsize)
	file, _ := binary.Append(nil, order, header)
	contents := make([][]byte, len(sections))
	for i, s := range sections {
		file, _ = binary.Append(file, order, elf.Section64{Type: uint32(s.Type), Addr: s.Addr, Off: offset, Size: uint64(len(s.data)), Link: s.Link})
		contents[i], offset = s.data, offset+uint64(len(s.data))
	}
	return slices.Concat(append([][]byte{file}, contents...)...)
}
