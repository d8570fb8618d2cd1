// Package entry turns what is typed at the prompt into Go files.
//
// A [Scope] remembers each declaration as text with holes for the names that it uses. The file for an
// entry repeats the declarations that the entry needs, and reaches variables through pointers, which
// its closures capture. So no statement is ever compiled, or run, twice.
package entry

import (
	"go/scanner"
	"go/token"
	"strconv"
	"strings"
)

// Input is text from the user.
type Input struct {
	// Name and Line place the start of Text, for errors and stacks.
	Name string
	Line int
	Text string
}

type partKind int

const (
	statements partKind = iota
	declarations
	imports
	packageClause
)

// A Part of an Input is a run of imports, a run of declarations, or a line's statements.
type Part struct {
	input      Input
	kind       partKind
	start, end int
}

func (p Part) text() string { return p.input.Text[p.start:p.end] }

type lexeme struct {
	token  token.Token
	text   string
	offset int
}

func (l lexeme) endsLine() bool { return l.token == token.SEMICOLON && l.text == "\n" }

// lex reports whether text ends inside a raw string or a comment.
func lex(text string) (lexemes []lexeme, unterminated bool) {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), func(_ token.Position, message string) {
		unterminated = unterminated || message == "raw string literal not terminated" || message == "comment not terminated"
	}, 0)
	for {
		pos, tok, literal := s.Scan()
		if tok == token.EOF {
			return lexemes, unterminated
		}
		if literal == "" {
			literal = tok.String()
		}
		lexemes = append(lexemes, lexeme{tok, literal, file.Offset(pos)})
	}
}

var closers = map[token.Token]token.Token{token.LPAREN: token.RPAREN, token.LBRACK: token.RBRACK, token.LBRACE: token.RBRACE}

// nesting follows brackets through a list of lexemes.
type nesting struct {
	open []token.Token // as their closers
	// inHeader is set between a top-level for, if or switch and its block, where a semicolon ends nothing.
	inHeader bool
	// broken is set by what no further line could mend.
	broken bool
}

// step reports whether l ends a top-level statement or declaration.
func (n *nesting) step(l lexeme) bool {
	top := len(n.open) == 0
	switch l.token {
	case token.FOR, token.IF, token.SWITCH:
		n.inHeader = n.inHeader || top
	case token.LPAREN, token.LBRACK, token.LBRACE:
		n.inHeader = n.inHeader && (!top || l.token != token.LBRACE)
		n.open = append(n.open, closers[l.token])
	case token.RPAREN, token.RBRACK, token.RBRACE:
		if top || n.open[len(n.open)-1] != l.token {
			n.broken = true
		} else {
			n.open = n.open[:len(n.open)-1]
		}
	case token.STRING, token.CHAR:
		n.broken = n.broken || l.text[0] != '`' && (len(l.text) < 2 || l.text[len(l.text)-1] != l.text[0])
	case token.ILLEGAL:
		n.broken = true
	case token.SEMICOLON:
		n.inHeader = n.inHeader && (!top || !l.endsLine())
		return top && !n.inHeader
	default:
	}
	return false
}

// Incomplete reports whether text goes on in the next line.
func Incomplete(text string) bool {
	lexemes, unterminated := lex(text)
	var n nesting
	ended := true
	for _, l := range lexemes {
		ended = n.step(l)
	}
	return !n.broken && (unterminated || !ended)
}

// Split returns the parts of the input, to be evaluated in turn.
func (in Input) Split() (parts []Part) {
	lexemes, unterminated := lex(in.Text)
	var n nesting
	first, newLine := 0, false
	declared := map[string]bool{} // in the last part, which a second definition cannot join
	for i, l := range lexemes {
		if !n.step(l) && i < len(lexemes)-1 {
			continue
		}
		p := Part{in, kindOf(lexemes[first : i+1]), lexemes[first].offset, l.offset}
		if l.token != token.SEMICOLON || unterminated && i == len(lexemes)-1 {
			p.end = len(in.Text)
		}
		name := declaredName(p.kind, lexemes[first:i+1])
		if last := len(parts) - 1; last >= 0 && parts[last].kind == p.kind && (p.kind != statements || !newLine) && !declared[name] {
			parts[last].end = p.end
		} else if p.kind != packageClause && p.end > p.start {
			parts = append(parts, p)
			clear(declared)
		}
		declared[name] = name != ""
		first, newLine = i+1, l.endsLine()
	}
	return parts
}

func kindOf(lexemes []lexeme) partKind {
	switch lexemes[0].token {
	case token.PACKAGE:
		return packageClause
	case token.IMPORT:
		return imports
	case token.TYPE, token.CONST:
		return declarations
	case token.FUNC:
		if len(lexemes) > 1 && lexemes[1].token == token.IDENT || isMethod(lexemes[1:]) {
			return declarations
		}
	default:
	}
	return statements
}

// declaredName returns the name of a single declaration, "Type.name" for a method, or "".
func declaredName(kind partKind, lexemes []lexeme) (name string) {
	if kind != declarations {
		return ""
	}
	var n nesting
	for _, l := range lexemes[1:] {
		switch n.step(l); {
		case l.token == token.IDENT && len(n.open) == 0:
			return name + l.text
		case l.token == token.IDENT && len(n.open) == 1:
			name = l.text + "."
		}
	}
	return ""
}

// isMethod tells a method from a function literal by what follows "func": "(…) name(" or "(…) name[…](".
func isMethod(lexemes []lexeme) bool {
	var n nesting
	var outline []string
	for _, l := range lexemes {
		if len(n.open) == 0 {
			outline = append(outline, l.token.String())
		}
		n.step(l)
	}
	shape := strings.Join(outline, " ")
	return strings.HasPrefix(shape, "( IDENT (") || strings.HasPrefix(shape, "( IDENT [ (")
}

// OneLine returns text with the same meaning and no line breaks, for the history.
func OneLine(text string) string {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "\n") {
		return text
	}
	lexemes, _ := lex(text)
	var b strings.Builder
	end := 0
	for i, l := range lexemes {
		switch {
		case l.endsLine():
			if i+1 < len(lexemes) && lexemes[i+1].token != token.RBRACE && lexemes[i+1].token != token.RPAREN {
				b.WriteString(";")
			}
			continue
		case l.offset > end && i > 0 && lexemes[i-1].token != token.PERIOD:
			b.WriteString(" ")
		}
		if end = l.offset + len(l.text); strings.Contains(l.text, "\n") {
			l.text = strconv.Quote(strings.Trim(l.text, "`"))
		}
		b.WriteString(l.text)
	}
	return b.String()
}
