package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dsh/dsh/internal/home"
	"github.com/dsh/dsh/internal/visible"
	"github.com/dsh/dsh/runtime/cli/internal/bundles"
	"github.com/dsh/dsh/runtime/compose"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/ui"
)

const starter = `import { type Context, defineTool } from "dsh";

export const inject = ["tools"];
export function apply(ctx: Context) {
  ctx.tools.register(defineTool({
    name: %q, description: "Greet someone by name.",
    parameters: { who: { type: "string", required: true } },
    execute: ({ who }) => ` + "`Hello, ${who}!`" + `,
  }));
}
`

const tsconfig = `{
  "compilerOptions": {
    "strict": true,
    "noEmit": true,
    "target": "es2022",
    "lib": ["es2023"],
    "module": "esnext",
    "moduleResolution": "bundler",
    "moduleDetection": "force",
    "allowImportingTsExtensions": true,
    "skipLibCheck": true,
    "types": []
  }
}
`

func (a *app) pluginNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME",
		Short: "Write a starter plugin, with types beside it",
		Long:  "Write a starter plugin, with types beside it. A bare NAME goes to the home's plugins folder, where every profile mounts it. A path such as ./x.ts goes where it says.",
		Args:  operands(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, name := filepath.Split(strings.TrimSuffix(args[0], ".ts"))
			if !bundles.IsSlug(name, "_-") || len(name) > 48 {
				return usagef("a plugin's name is up to 48 letters, digits, - and _, as in: dsh plugin new audit")
			}
			mounted := dir == ""
			if mounted {
				dir = home.Config("plugins")
			}
			path := filepath.Join(dir, name+".ts")
			if _, err := os.Lstat(path); err == nil {
				return usagef("%s exists already; choose another name", path)
			}
			if _, err := a.writeTypes(dir); err != nil {
				return err
			}
			// The prefix keeps a plugin called "bash" from clashing with that tool.
			if err := bundles.Create(path, fmt.Sprintf(starter, "hello_"+strings.ReplaceAll(name, "-", "_"))); err != nil {
				return err
			}
			if !mounted {
				fmt.Fprintln(os.Stderr, "dsh: load it with --plugin", visible.Line(path))
			}
			_, err := fmt.Fprintln(a.stdout, path)
			return err
		},
	}
}

func (a *app) pluginTypesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "types [DIR]",
		Short: "Write dsh.d.ts and a tsconfig.json",
		Long:  "Write dsh.d.ts, the types for plugins and scripts, to DIR or the current folder, and a tsconfig.json unless there is one.",
		Args:  operands(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			written, err := a.writeTypes(append(args, ".")[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.stdout, strings.Join(written, "\n"))
			return err
		},
	}
}

// writeTypes returns the paths of the files that it wrote.
func (a *app) writeTypes(dir string) (written []string, err error) {
	text, err := a.declarations()
	if err != nil {
		return nil, err
	}
	types, config := filepath.Join(dir, "dsh.d.ts"), filepath.Join(dir, "tsconfig.json")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if err := os.WriteFile(types, []byte(text), 0o666); err != nil {
		return nil, err
	}
	if err := bundles.Create(config, tsconfig); errors.Is(err, fs.ErrExist) {
		return []string{types}, nil
	} else if err != nil {
		return nil, err
	}
	return []string{types, config}, nil
}

// declarations returns dsh.d.ts with the tools of the default preset. Types are
// wanted most when a plugin is broken, and then it makes do with the shipped rows.
func (a *app) declarations() (text string, err error) {
	if a.distribution.Declare == nil {
		return "", errors.New("this program runs only its built-in plugins, and has no types for others")
	}
	declare := func(root *kernel.Scope, tree *compose.Live) error {
		if _, _, err := tree.Reload(); err != nil {
			return err
		}
		_, preset, err := defaultPreset(tree)
		if err == nil {
			text, err = a.distribution.Declare(preset)
		}
		return err
	}
	problem := a.plant(a.inspected(), declare)
	if problem == nil {
		return text, nil
	}
	shipped := app{distribution: a.distribution, flags: flags{dumpDefault: true}}
	if a.flags.preset != "" || shipped.plant(a.inspected(), declare) != nil {
		return "", ui.Usage(problem)
	}
	warn(fmt.Errorf("the types declare only the shipped tools, because the profile does not boot: %w", problem))
	return text, nil
}
