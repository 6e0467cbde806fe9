package main

import (
	"testing"

	"github.com/dsh/dsh/internal/testing/mockmodel"
)

func TestCostFollowsModelsSubagentsAndAResume(t *testing.T) {
	t.Parallel()
	u := newUser(t, mockmodel.Options{Respond: func(mockmodel.Request) mockmodel.Reply { return saying("ok") }}) // two tokens
	u.write("prices.yml", `- id: llm-deepseek
  config:
    models:
      - {id: deepseek-flash, price: {output: 500000}}
      - {id: deepseek-v4-pro, price: {output: 5000000}}
      - {id: dearest, price: {output: 50000000}}
`)
	u.run(0, "--patch", "prices.yml", "first")
	s := u.repl("--patch", "prices.yml", "-c")
	s.send("/model deepseek/deepseek-v4-p\t")
	s.holds("/model deepseek/deepseek-v4-pro")
	s.enter("", "is now deepseek/deepseek-v4-pro")
	s.enter("second", "$10.00")
	s.enter(`> await agent("third", {model: "dearest"})`, "$110.00")
	s.enter("/cost", "steps   2", "cost    $110.00", "Since it began:", "steps   3", "cost    $111.00")
	s.enter("/model deepseek-flsh", `did you mean "deepseek/deepseek-flash"`)
	s.enter("/model anthropic", "is now anthropic/claude", "It has no key yet")
	s.quit()
}
