package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dsh/dsh/internal/clip"
	"github.com/dsh/dsh/internal/patient"
	"github.com/dsh/dsh/internal/structured"
	"github.com/dsh/dsh/internal/userfile"
	"github.com/dsh/dsh/runtime/compose"
	"github.com/dsh/dsh/runtime/ui"
)

// runFlags belong to the commands that run something. Others may use their names.
type runFlags struct {
	set *pflag.FlagSet

	output              format
	quiet, noStdin      bool
	files               []string
	schema, until       string
	maxSteps, maxTokens int
	maxCost             float64
	timeout             duration
}

func (f *runFlags) declare() {
	f.set, f.output = pflag.NewFlagSet("run", pflag.ContinueOnError), textFormat
	f.set.SortFlags = false
	f.set.StringArrayVarP(&f.files, "file", "f", nil, "attach the text or image at `PATH` to the task (repeatable)")
	f.set.BoolVarP(&f.noStdin, "no-stdin", "n", false, "do not read stdin")
	f.set.VarP(&f.output, "output", "o", "what goes to stdout: `text|json|events`")
	f.set.StringVar(&f.schema, "schema", "", "answer with one JSON value that fits this JSON Schema, as `FILE|JSON`")
	f.set.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress on stderr")
	f.set.StringVar(&f.until, "until", "", "keep the turn going until `COMMAND` exits with 0")
	f.set.IntVar(&f.maxSteps, "max-steps", 0, "stop after `N` replies of the model in all; 0 is no limit")
	f.set.IntVar(&f.maxTokens, "max-tokens", 0, "stop after `N` tokens in all")
	f.set.Float64Var(&f.maxCost, "max-cost", 0, "stop after spending `USD` in all")
	f.set.Var(&f.timeout, "timeout", "stop after `DURATION`, such as 90s or 10m")
}

// offer gives a command the flags, but for those named.
func (f *runFlags) offer(cmd *cobra.Command, except ...string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(except, flag.Name) {
			cmd.Flags().AddFlag(flag)
		}
	})
}

// needTask reports whether flags were given that mean nothing to the REPL.
func (f *runFlags) needTask() bool {
	return f.output != textFormat || f.noStdin || f.set.Changed("schema") || f.set.Changed("file")
}

// salvageOutput finds -o beyond a flag that could not be parsed, so that the
// mistake is reported in the form asked for.
func (f *runFlags) salvageOutput(set *pflag.FlagSet, args []string) {
	set.ParseErrorsAllowlist.UnknownFlags = true
	set.SetInterspersed(true) // args begins with the command's name
	_ = set.ParseAll(args, func(flag *pflag.Flag, value string) error {
		if flag == f.set.Lookup("output") {
			_ = f.output.Set(value) // the first mistake is the one to report
		}
		return nil
	})
}

func (f *runFlags) apply(c *compose.Composition) error {
	if f.set.Changed("until") && strings.TrimSpace(f.until) == "" {
		return errors.New(`--until is empty; give it a command, as in --until "make test"`)
	}
	var errs []error
	for _, s := range []compose.Setting{
		{Source: "--max-steps", ID: "budget", Key: "maxSteps", Value: f.maxSteps},
		{Source: "--max-tokens", ID: "budget", Key: "maxTokens", Value: f.maxTokens},
		{Source: "--max-cost", ID: "budget", Key: "maxCost", Value: f.maxCost},
		{Source: "--timeout", ID: "budget", Key: "timeout", Value: time.Duration(f.timeout).String()},
		{Source: "--until", ID: "until", Key: "command", Value: f.until},
	} {
		if f.set.Changed(s.Source[2:]) { // a flag that is given holds, even if a patch has disabled its row
			errs = append(errs, c.Set(compose.Setting{Source: s.Source, ID: s.ID, Value: false}, s))
		}
	}
	return cmp.Or(errs...)
}

// fill tells a front end what the flags ask of it.
func (f *runFlags) fill(in *ui.Invocation) (err error) {
	in.Quiet, in.JSON, in.Files = f.quiet, f.output != textFormat, f.files
	if f.noStdin {
		if in.Stdin, err = os.Open(os.DevNull); err != nil {
			return err
		}
	}
	if f.set.Changed("schema") {
		in.Schema, err = loadSchema(f.schema)
	}
	return err
}

func loadSchema(given string) ([]byte, error) {
	data, name := []byte(given), "--schema"
	if start := strings.TrimSpace(userfile.Decode(data)); start == "" {
		return nil, usagef("--schema is empty; give it a file, or the JSON of a schema")
	} else if start != "true" && !strings.ContainsAny(start[:1], "{[") {
		name += " " + clip.Short(given, 100)
		file, err := patient.Open(given)
		if err != nil {
			return nil, usagef("cannot read %s: %w; give it a file, or the JSON of a schema", name, errors.Unwrap(err))
		}
		defer file.Close()
		if data, err = userfile.Read(file, structured.MaxSchemaBytes); err != nil {
			return nil, usagef("cannot read %s: %w", name, cmp.Or(errors.Unwrap(err), err))
		}
	}
	text, err := userfile.Text(data)
	if err == nil {
		_, err = structured.Parse([]byte(text))
	}
	if err != nil {
		return nil, usagef("cannot use %s: %w", name, err)
	}
	return []byte(text), nil
}

// A format is a value of -o.
type format string

const textFormat, jsonFormat, eventsFormat format = "text", "json", "events"

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(text string) error {
	if !slices.Contains([]format{textFormat, jsonFormat, eventsFormat}, format(text)) {
		return errors.New("it must be text, json or events")
	}
	*f = format(text)
	return nil
}

// A duration may be a bare number of seconds, as for timeout(1).
type duration time.Duration

func (*duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil {
		return errors.New("it must be a duration, such as 90s, 10m or 1h30m")
	}
	*d = duration(parsed)
	return nil
}
