package worker

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dop251/goja"
	"mvdan.cc/sh/v3/syntax"

	"github.com/dsh/dsh/codemode/internal/engine"
	"github.com/dsh/dsh/internal/clip"
	"github.com/dsh/dsh/internal/quote"
)

// codeCommandFailed marks the error of a `$` whose command did not exit with 0.
const codeCommandFailed = "COMMAND_FAILED"

// shell is the global `$`.
func (g *guest) shell(c goja.FunctionCall) goja.Value {
	command, err := g.command(c)
	if err != nil {
		return g.reject("bash", err)
	}
	arguments := g.vm.NewObject()
	check(assign(arguments, "command", g.vm.ToValue(command)))
	return g.call("bash", arguments, func(value goja.Value) (goja.Value, error) {
		if goja.IsString(value) { // from a bash that gives only its text
			return value, nil
		}
		stdout, stderr, status := field(value, "stdout", "text"), field(value, "stderr", "text"), field(value, "exitCode")
		how := "exited with " + status.String()
		switch {
		case field(value, "timedOut").ToBoolean():
			how = "timed out after " + field(value, "timeoutMs").String() + " ms; tools.bash takes a timeoutMs"
		case !goja.IsNumber(status):
			how = "was killed by " + field(value, "signal").String()
		case status.ToInteger() == 0:
			return stdout, nil
		}
		message := fmt.Sprintf("`%s` %s\n%s", clip.Short(command, 200), how, clip.Tail(stderr.String(), 2000))
		e := g.toolError("bash", codeCommandFailed, strings.TrimSpace(message))
		return nil, cmp.Or(assign(e, "exitCode", status), assign(e, "stdout", stdout), assign(e, "stderr", stderr), engine.Throw(e))
	})
}

// field follows a path of properties, any of which may be missing.
func field(v goja.Value, path ...string) goja.Value {
	for _, name := range path {
		object, ok := v.(*goja.Object)
		if !ok {
			return goja.Undefined()
		}
		v = cmp.Or(object.Get(name), goja.Undefined())
	}
	return v
}

// command returns the command that a tagged template stands for. Its text is
// taken as written, but for the two escapes that a template cannot do without.
func (g *guest) command(c goja.FunctionCall) (string, error) {
	var texts []string
	if g.vm.ExportTo(field(c.Argument(0), "raw"), &texts) != nil || len(texts) == 0 || len(texts) != len(c.Arguments) {
		return "", errors.New("$ is a template tag, as in $`ls ${dir}`; for a command in a string, use tools.bash({command})")
	}
	unescape := strings.NewReplacer(`\\`, `\\`, "\\`", "`", `\${`, "${")
	for i := range texts {
		texts[i] = unescape.Replace(texts[i])
	}
	values := make([][]string, len(texts)-1)
	for i, v := range c.Arguments[1:] {
		items := []goja.Value{v}
		if list, ok := v.(*goja.Object); ok && list.ClassName() == "Array" {
			items = nil
			g.vm.ForOf(list, func(item goja.Value) bool { items = append(items, item); return true })
		}
		for _, item := range items {
			if _, isObject := item.(*goja.Object); isObject || goja.IsUndefined(item) || goja.IsNull(item) {
				return "", fmt.Errorf("${} number %d is %s; give a string, a number or an array of them", i+1, clip.Short(item.String(), 40))
			}
			values[i] = append(values[i], item.String())
		}
	}
	return interpolate(texts, values)
}

// interpolate puts words between texts so that the shell reads each as it is.
// Inside quotes that the author opened, they join the quoted text.
func interpolate(texts []string, values [][]string) (string, error) {
	quotes, err := quotesAt(texts)
	if err != nil {
		return "", err
	}
	var command strings.Builder
	for i, words := range values {
		if quotes[i] != "" {
			words = []string{strings.Join(words, " ")}
		}
		command.WriteString(texts[i] + quotes[i])
		for n, word := range words {
			if strings.ContainsRune(word, 0) {
				return "", fmt.Errorf("${} number %d holds a NUL, which no command can be given", i+1)
			}
			if n > 0 {
				command.WriteByte(' ')
			}
			command.WriteString(quote.Shell(word))
		}
		command.WriteString(quotes[i])
	}
	return command.String() + texts[len(values)], nil
}

// quotesAt returns the quote that is open in each gap between texts, or "" if
// none is. It refuses a gap in which no quoting would keep a value from being run.
func quotesAt(texts []string) ([]string, error) {
	const standIn, unsafePlace = "x", "!"
	if len(texts) == 1 {
		return nil, nil
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(strings.Join(texts, standIn)), "")
	if err != nil {
		return nil, fmt.Errorf("the command is not valid bash: %w", err)
	}
	gaps, quotes := make([]uint, len(texts)-1), make([]string, len(texts)-1)
	for i, at := 0, 0; i < len(gaps); i++ {
		gaps[i] = uint(at + len(texts[i]))
		at += len(texts[i]) + len(standIn)
	}
	mark := func(n syntax.Node, quote string) { // outer nodes come first, so the innermost wins
		for i, at := range gaps {
			if n.Pos().Offset() <= at && at < n.End().Offset() && quotes[i] != unsafePlace {
				quotes[i] = quote
			}
		}
	}
	unless := func(unsafe bool, quote string) string {
		if unsafe {
			return unsafePlace
		}
		return quote
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.SglQuoted:
			mark(n, unless(n.Dollar, "'"))
		case *syntax.DblQuoted:
			mark(n, `"`)
		case *syntax.CmdSubst:
			mark(n, unless(n.Backquotes, ""))
		case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.LetClause, *syntax.ExtGlob, *syntax.Comment:
			mark(n, unsafePlace)
		case *syntax.Redirect:
			if n.Hdoc != nil {
				mark(n.Hdoc, unsafePlace)
			}
		}
		return true
	})
	for i, quote := range quotes {
		if quote == unsafePlace {
			return nil, fmt.Errorf("${} number %d cannot be quoted where it is: in a here-document, a comment, backquotes, arithmetic or an expansion. "+
				"Set a variable first, as in v=${value}, and use $v there", i+1)
		}
	}
	return quotes, nil
}
