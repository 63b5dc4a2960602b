package destructive

import (
	"path"
	"slices"

	"github.com/turnguard/turnguard/internal/tools"
)

// Folder returns where a shell that starts in dir, and keeps its folder from call to call, is after actions.
// It is "" for a start that is not known, and opens with "$" after a move that cannot be followed.
func Folder(dir string, actions []*tools.Action) string {
	for _, a := range actions {
		if slices.ContainsFunc(a.Commands(), shifts) {
			builtIn().walk(a.Script(), "", func(c *command) {
				if c.changesDir() && len(c.Via) == 0 {
					dir = after(dir, c)
				}
			})
		}
	}
	return dir
}

func after(dir string, cd *command) string {
	to := operands(cd.args, nil)
	switch {
	case len(to) == 0 && cd.program == "cd":
		return "~"
	case len(to) == 0 || to[0] == "-" || len(dir)+len(to[0]) > maxPath:
		return "$OLDPWD"
	case path.Join(dir, to[0]) == "." && !rooted(to[0]):
		return ""
	}
	return resolve(dir, to[0])
}

// SetsFolder reports whether a shell call runs in a folder that it names from the root, wherever the shell is.
func SetsFolder(a *tools.Action) bool {
	arguments, _ := a.Object()
	commands := a.Commands()
	return rooted(pathIn(arguments, builtIn().Tools.Folder)) || len(commands) > 0 && commands[0].Program() == "cd" &&
		len(commands[0].Args) == 2 && rooted(commands[0].Args[1]) && commands[0].Guards >= len(commands)-1
}
