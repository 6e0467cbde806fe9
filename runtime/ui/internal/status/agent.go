package status

import (
	"fmt"

	"github.com/dsh/dsh/runtime/agent"
	"github.com/dsh/dsh/runtime/session"
)

// Begun reports whether anything has been said to an agent, or done through it.
func Begun(a *agent.Agent) bool {
	_, spoke := session.TurnStart.Last(a.Session())
	_, acted := session.ToolCall.Last(a.Session())
	return spoke || acted
}

// Spent returns what an agent and its descendants have spent, if the profile counts it.
func Spent(a *agent.Agent) agent.Spending {
	if budget, ok := agent.Budgets.Lookup(a.Scope()); ok {
		return budget.Spent(a)
	}
	return agent.Spending{}
}

// Cost words spending in dollars or, if there is no price, in tokens.
func Cost(s agent.Spending) string {
	switch cost, known := s.Cost(); {
	case known && cost < 1:
		return fmt.Sprintf("$%.4f", cost)
	case known:
		return fmt.Sprintf("$%.2f", cost)
	}
	return Count(s.Usage.Total()) + " tokens"
}

// Count words a number in a few characters.
func Count(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 1e6:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.2fM", float64(n)/1e6)
}
