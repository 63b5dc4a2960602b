package tools

import (
	"slices"
	"strings"
)

// launcher is a program that only runs the command given to it.
type launcher struct {
	// verbs are the subcommands that do so, if it has others too.
	verbs []string
	// valued lists the options that take the next word as their value.
	valued string
	// operands is how many words, such as a host, stand before the command.
	operands int
	// after lists the words of which one must stand right before the command.
	after []string
	// joins is set when it hands its words to a shell as one script.
	joins bool
}

var (
	container = launcher{
		verbs: []string{"exec", "run", "compose exec", "compose run", "container exec"}, operands: 1,
		valued: "-e --env --env-file -u --user -w --workdir -v --volume -p --publish -f --file -H --host --name " +
			"--network --context --platform --mount --entrypoint --profile --project-name",
	}
	cluster = launcher{verbs: []string{"exec"}, valued: "-n --namespace --context --kubeconfig", after: []string{"--"}}
	python  = launcher{verbs: []string{"run"}, valued: "--with --python -p --project --directory --extra --group " +
		"--package --env-file -n --name --spec"}
	node = launcher{verbs: []string{"exec", "dlx", "x"}, valued: "-p --package --filter -F -C --dir -w --workspace"}

	launchers = map[string]launcher{
		"sudo": {valued: "-u -g -h -p -C -D -R -T -U --user --group"}, "doas": {valued: "-u"},
		"env": {valued: "-u -C --unset --chdir"}, "cross-env": {},
		"timeout": {valued: "-k -s --signal --kill-after", operands: 1}, "gtimeout": {valued: "-k -s", operands: 1},
		"nice": {valued: "-n"}, "ionice": {valued: "-c -n"}, "stdbuf": {valued: "-i -o -e"}, "time": {valued: "-f -o"},
		"nohup": {}, "setsid": {}, "exec": {valued: "-a"}, "command": {}, "builtin": {}, "busybox": {},
		"caffeinate": {}, "xvfb-run": {}, "flock": {valued: "-w", operands: 1}, "chroot": {operands: 1},
		"xargs": {valued: "-I -n -P -L -d -E -s -a"},
		"eval":  {joins: true}, "watch": {valued: "-n", joins: true},
		"ssh":    {valued: "-b -c -D -E -F -i -J -l -L -m -o -p -R -S -W", operands: 1, joins: true},
		"docker": container, "podman": container, "docker-compose": container, "kubectl": cluster, "oc": cluster,
		"npx": {valued: "-p --package"}, "bunx": {}, "pnpx": {}, "uvx": {valued: "--from --with --python"},
		"npm": node, "pnpm": node, "yarn": node, "bun": node,
		"uv": python, "poetry": python, "pipenv": python, "pdm": python, "hatch": python, "pipx": python,
		"conda": python, "mamba": python, "micromamba": python, "pixi": python,
		"bundle": {verbs: []string{"exec"}}, "asdf": {verbs: []string{"exec"}},
		"direnv": {verbs: []string{"exec"}, operands: 1}, "dotenv": {after: []string{"--"}},
		"mise": {verbs: []string{"exec", "x"}, after: []string{"--"}},
		"nix":  {verbs: []string{"develop", "shell"}, after: []string{"-c", "--command"}},
	}
	shells = []string{"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su"}
)

// add records c, or what it runs if it is a launcher or a shell.
func (p *shellParser) add(c *Command, s scope) {
	for range maxNesting {
		program := c.Program()
		via := append(slices.Clip(c.Via), program)
		script, inner := launched(c)
		switch {
		case script != "":
			s.via = via
			if script == c.Stdin {
				s.piped = nil
			} else if c.Stdin != "" && s.piped == nil {
				s.piped = &Command{Args: []string{"cat"}, Stdin: c.Stdin}
			}
			first := len(p.commands)
			p.script(script, s)
			if len(p.commands) > first {
				last := p.commands[len(p.commands)-1]
				last.Redirects = append(last.Redirects, c.Redirects...)
				return
			}
		case len(inner) > 0:
			c.Args, c.Via = inner, via
			for len(c.Args) > 1 && strings.Index(c.Args[0], "=") > 0 {
				c.Assigns, c.Args = append(c.Assigns, c.Args[0]), c.Args[1:]
			}
			continue
		}
		p.commands = append(p.commands, c)
		if program == "find" {
			p.addFound(c, via, s)
		}
		return
	}
	p.overLimit = true
}

// addFound records the commands that find runs on what it finds.
func (p *shellParser) addFound(find *Command, via []string, s scope) {
	s.depth++
	for rest := find.Args; ; {
		start := slices.IndexFunc(rest, func(word string) bool { return word == "-exec" || word == "-execdir" })
		if start < 0 {
			return
		}
		if s.depth > maxNesting || len(p.commands) >= maxCommands {
			p.overLimit = true
			return
		}
		rest = rest[start+1:]
		end := slices.IndexFunc(rest, func(word string) bool { return word == ";" || word == "+" })
		if end < 0 {
			end = len(rest)
		}
		if end > 0 {
			p.add(&Command{Args: rest[:end:end], Via: via, Piped: find, Substituted: s.substituted, Masked: true}, s)
		}
		rest = rest[end:]
	}
}

// launched returns the script or the command that c only passes on, if it does.
func launched(c *Command) (script string, command []string) {
	program, args := c.Program(), c.Args[1:]
	if slices.Contains(shells, program) {
		return shellScript(c), nil
	}
	if strings.HasPrefix(program, "python") && len(args) > 1 && args[0] == "-m" {
		return "", args[1:]
	}
	l, known := launchers[program]
	if !known || program == "command" && len(args) > 0 && strings.EqualFold(args[0], "-v") {
		return "", nil
	}
	command, launches := l.command(args)
	switch {
	case !launches:
		return "", nil
	case l.joins && len(command) == 0:
		return c.Stdin, nil
	case l.joins:
		return strings.Join(command, " "), nil
	}
	return "", command
}

func (l launcher) command(args []string) (command []string, launches bool) {
	if len(l.verbs) > 0 {
		if args, launches = l.cutVerb(args); !launches {
			return nil, false
		}
	}
	if len(l.after) > 0 {
		i := slices.IndexFunc(args, func(word string) bool { return slices.Contains(l.after, word) })
		return args[i+1:], i >= 0
	}
	if args = skipOptions(args, l.valued); len(args) < l.operands {
		return nil, false
	}
	return skipOptions(args[l.operands:], l.valued), true
}

func (l launcher) cutVerb(args []string) (rest []string, found bool) {
	verb := ""
	for range 2 {
		if args = skipOptions(args, l.valued); len(args) == 0 {
			break
		}
		if verb, args = verb+args[0], args[1:]; slices.Contains(l.verbs, verb) {
			return args, true
		}
		verb += " "
	}
	return nil, false
}

func skipOptions(args []string, valued string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		if args = args[1:]; option == "--" {
			break
		}
		if len(args) > 0 && strings.Contains(" "+valued+" ", " "+option+" ") {
			args = args[1:]
		}
	}
	return args
}

// shellScript returns what a shell is told to run, by -c or on its input.
func shellScript(c *Command) string {
	args := c.Args[1:]
	for i := 0; i < len(args); i++ {
		switch option := args[i]; {
		case option == "-s":
			return c.Stdin
		case !strings.HasPrefix(option, "-"):
			if c.Program() != "su" {
				return ""
			}
		case strings.HasPrefix(option, "--"):
		case strings.Contains(option, "c"):
			if rest := skipOptions(args[i+1:], "-o"); len(rest) > 0 {
				return rest[0]
			}
		case strings.HasSuffix(option, "o"):
			i++
		}
	}
	return c.Stdin
}
