package main

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/dsh/dsh/internal/tsdecl"
	"github.com/dsh/dsh/presets"
	"github.com/dsh/dsh/runtime/tool"
)

func tools(p *page) {
	p.say("# Tools and their types\n")
	p.say("Each tool as a program sees it, with the description that the model reads. [Tools](../tools.md) says how")
	p.say("they behave, and `dsh tool -o json` gives the same as JSON Schemas.")

	type variant struct{ name, declaration string }
	offeredBy := map[variant][]string{}
	shipped, err := fs.ReadDir(presets.Distribution().Files, "presets")
	check(err)
	for _, preset := range shipped {
		for _, t := range toolsOf(preset.Name()) {
			v := variant{t.Name, strings.TrimSpace(tsdecl.Of(t, tsdecl.Full).String())}
			offeredBy[v] = append(offeredBy[v], preset.Name())
		}
	}
	last := ""
	for _, v := range slices.SortedFunc(maps.Keys(offeredBy), func(a, b variant) int {
		return cmp.Or(cmp.Compare(a.name, b.name), slices.Compare(offeredBy[a], offeredBy[b]))
	}) {
		if v.name != last {
			p.say("\n## %s", v.name)
		}
		last = v.name
		p.say("\nIn %s:\n\n```ts\n%s\n```", literal(offeredBy[v]...), v.declaration)
	}
}

func toolsOf(preset string) (tools []*tool.Tool) {
	out := dsh("", "tool", "-o", "json", "--preset", preset)
	var listed []struct {
		Name, Description string
		Input, Output     *jsonschema.Schema
	}
	check(json.Unmarshal(out, &listed))
	for _, e := range listed {
		tools = append(tools, &tool.Tool{
			Name: e.Name, Description: e.Description,
			Input: func() *jsonschema.Schema { return e.Input }, Output: func() *jsonschema.Schema { return e.Output },
		})
	}
	return tools
}
