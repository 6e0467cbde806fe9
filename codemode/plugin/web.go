package plugin

import (
	"context"

	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/websearch"
)

type webService struct {
	RegisterSearchProvider func(searchProvider) (func(), error) `json:"registerSearchProvider" args:"provider" doc:"Offers web_search a provider, which is used unless the row web names another."`
}

type searchProvider struct {
	ID     string                                                           `json:"id"`
	Search func(context.Context, websearch.Query) (websearch.Result, error) `json:"search" args:"request" by:"plugin"`
}

func web(s *site, r *websearch.Registry) webService {
	return webService{func(p searchProvider) (func(), error) {
		return s.own(func(scope *kernel.Scope) error {
			return r.Register(scope, websearch.Provider{Name: p.ID, Search: p.Search})
		})
	}}
}
