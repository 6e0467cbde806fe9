package web

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/llm"
)

// A choice of model leaves as they are the fields that it omits. A provider or a model alone is read as -m reads it.
type choice struct {
	Provider        string  `json:"provider"`
	Model           string  `json:"model"`
	ReasoningEffort *string `json:"reasoningEffort"`
}

// over returns a route with the choice made. A model that only lacks its key is accepted.
func (c choice) over(ctx context.Context, v kernel.View, route llm.Config) (_ llm.Config, err error) {
	models, name := llm.Service.From(v), strings.TrimSpace(c.Model)
	route.ReasoningEffort = *cmp.Or(c.ReasoningEffort, &route.ReasoningEffort)
	if route.ReasoningEffort != "" && !slices.Contains(llm.Efforts(), route.ReasoningEffort) {
		return route, invalid("the effort must be off, low, high or max, not %.40q", route.ReasoningEffort)
	}
	if c.Provider != "" {
		_, err = models.Listing(v, c.Provider)
		name = c.Provider + "/" + name
	}
	if err == nil && name != "" {
		route, err = models.Resolve(ctx, v, route, name)
	}
	if err == nil {
		_, err = models.Describe(ctx, v, route)
	}
	if err != nil && llm.AsFailure(err).Code != llm.CodeMissingCredential {
		return route, invalid("%w", err)
	}
	return route, nil
}
