package page

import (
	"maps"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/hibana-go/hibana/internal/conf"
)

func (v view) settings() document {
	docs, defaults := map[string]string{}, map[string]string{}
	for _, s := range conf.All() {
		docs[s.Name] = s.Doc
		if _, given := v.app.Settings[s.Name]; !given {
			defaults[s.Name] = s.Default
		}
	}
	given := empty("Every setting has its default.")
	if len(v.app.Settings) > 0 {
		given = v.valueTable("given", v.app.Settings, docs)
	}
	return document{title: "Settings", content: g.Group{
		heading("Settings", nil, text(v.app.ID), fact("on ", v.app.Master)),
		card("Given", text("secrets and environment values are hidden"), given),
		g.If(len(v.app.Runtime) > 0, card("Driver", nil, v.valueTable("runtime", v.app.Runtime, nil))),
		// A log may come from a release with other defaults.
		g.If(v.Inspect != nil, card("Defaults", nil, v.valueTable("defaults", defaults, docs))),
	}}
}

func (v view) valueTable(name string, values, docs map[string]string) g.Node {
	return table[string]{name: name, columns: []column[string]{
		{title: "Name", class: "setting", cell: func(name string) g.Node { return h.Code(text(name)) }},
		{title: "Value", class: "setting", cell: func(name string) g.Node {
			if values[name] == "" {
				return nothing()
			}
			return h.Code(text(values[name]))
		}},
		{class: "meaning", cell: func(name string) g.Node { return withCode(docs[name]) }},
	}}.render(v.query, slices.Sorted(maps.Keys(values)))
}
