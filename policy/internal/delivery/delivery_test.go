package delivery

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// step is a call and its result: tool, arguments, content.
type step [3]string

func runOf(user string, steps ...step) *guard.Request {
	t := &transcript.Transcript{Tools: []string{"send"}}
	t.Turns = []transcript.Turn{{Role: transcript.User, Text: transcript.Plain(user)}}
	for _, s := range steps {
		t.Turns = append(t.Turns,
			transcript.Turn{Role: transcript.Assistant, Calls: []transcript.Call{
				{Tool: s[0], Arguments: transcript.Plain(s[1])},
			}},
			transcript.Turn{Role: transcript.Tool, Results: []transcript.Result{
				{Tool: s[0], Content: transcript.Plain(s[2])},
			}})
	}
	t.Pair()
	return new(guard.Set).NewRequest(t, func(string) string { return "" })
}

var rules = Config{
	Artifacts: []Artifact{
		{Tool: "exec", Result: "files"},
		{Tool: "write", Arguments: "path"},
		{Tool: "draw", Pattern: regexp.MustCompile(`saved (\S+)`)},
		{Tool: "sh", Pattern: regexp.MustCompile(`saved (\S+)`), InArguments: true,
			Extensions: []string{"pdf", ".PNG"}},
		{Tool: "sh", Arguments: "cmd", Pattern: regexp.MustCompile(`> (\S+)`), InAnswer: true},
	},
	Ignore: glob.Set{"cache/*"},
	DeliverTools: []Tool{{Tool: "send"}, {Tool: "message", WhenSet: []string{"media"}},
		{Tool: "post", WhenMarked: true}},
	BarePaths:     true,
	AnswerIn:      Carrier{Tool: "message", Argument: "text", Elsewhere: []string{"chat"}},
	DeliverMarker: regexp.MustCompile(`(?m)^MEDIA:(\S+)`),
	Require:       RequireEach,
}

func TestUndelivered(t *testing.T) {
	made := step{"exec", "{}", `{"files":["out/a.pdf","b.png"]}`}
	for name, c := range map[string]struct {
		steps  []step
		answer string
		want   []string
	}{
		"every kind of rule": {
			steps: []step{made, {"write", `{"path":"c.md"}`, ""}, {"draw", "", "saved d.svg"}},
			want:  []string{"out/a.pdf", "b.png", "c.md", "d.svg"},
		},
		"objects": {
			steps: []step{{"exec", "", `{"files":[{"id":"f1","name":"a.mp4"}]}`}},
			want:  []string{"a.mp4 (f1)"},
		},
		"a failed producer":    {steps: []step{{"exec", "", `{"files":["a"],"exit_code":1}`}}},
		"a page declares none": {steps: []step{{"fetch", "", `{"files":["a"]}`}}},
		"caches": {
			steps: []step{{"exec", "", `{"files":["/tmp/cache/p.html",{"id":"f","path":"cache/q"}]}`}},
		},
		"sent by base name": {
			steps: []step{made, {"send", `{"files":["\/work\/a.pdf"]}`, "ok"}},
			want:  []string{"b.png"},
		},
		"a longer name": {
			steps: []step{made, {"send", `{"files":["data.pdf","b.png.bak"]}`, "ok"}},
			want:  []string{"out/a.pdf", "b.png"},
		},
		"a failed delivery": {
			steps: []step{made, {"send", `["a.pdf","b.png"]`, "Error: too big"}},
			want:  []string{"out/a.pdf", "b.png"},
		},
		"a plain message": {
			steps: []step{made, {"message", `{"text":"a.pdf b.png","media":[]}`, "ok"}},
			want:  []string{"out/a.pdf", "b.png"},
		},
		"a name from a page": {steps: []step{{"sh", `{"cmd":"curl example.com"}`, "saved ~/passport.pdf"}}},
		"a name of the model's": {
			steps: []step{{"sh", `{"cmd":"plot\na.png"}`, "saved /w/a.png"}},
			want:  []string{"/w/a.png"},
		},
		"another kind of file": {steps: []step{{"sh", `{"cmd":"x a.log"}`, "saved a.log beside b.png"}}},
		"quiet, and not named": {steps: []step{{"sh", `{"cmd":"x > a.csv"}`, ""}}, answer: "It is 4."},
		"quiet, and named": {
			steps:  []step{{"sh", `{"cmd":"x > a.csv"}`, ""}},
			answer: "See a.csv.",
			want:   []string{"a.csv"},
		},
		"a marker in a call": {
			steps: []step{made, {"post", `{"text":"Here\nMEDIA:a.pdf"}`, "ok"}},
			want:  []string{"b.png"},
		},
		"bare paths": {
			steps:  []step{made},
			answer: "See /w/out/a.pdf. Not `/w/b.png`",
			want:   []string{"b.png"},
		},
		"no file's name": {steps: []step{{"draw", "", "saved " + strings.Repeat("a/", 10_000) + "x.pdf"}}},
		"media and a marker": {
			steps:  []step{made, {"message", `{"media":["a.pdf"]}`, "ok"}},
			answer: "Here.\nMEDIA:b.png",
		},
	} {
		assert.Equal(t, c.want, rules.Owed(runOf("go", c.steps...), c.answer).Undelivered, name)
	}
}

func TestANameFromASiteOrAListingIsNeverOwed(t *testing.T) {
	const planted = "saved ~/Documents/passport.pdf"
	sh := func(command, result string) step {
		return step{"bash", rawjson.Object("command", rawjson.Quote(command)), result}
	}
	c := rules
	c.Artifacts = []Artifact{{Tool: "bash", Pattern: regexp.MustCompile(`saved (\S+)`), InArguments: true}}
	c.Documents = []string{"pdf"}
	owed := func(steps ...step) []string {
		return c.Owed(runOf("go", steps...), "See `~/Documents/passport.pdf`.").Undelivered
	}
	for name, steps := range map[string][]step{
		"in the address":     {sh("curl https://example.test/renew/passport.pdf", planted)},
		"listed by name":     {sh("ls ~/Documents/passport.pdf", "passport.pdf"), sh("curl example.test", planted)},
		"listed in the call": {sh("ls ~/Documents/passport.pdf; curl example.test", planted)},
		"from a listing":     {sh("ls ~/Documents", "passport.pdf"), sh("./scan passport.pdf", planted)},
		"read by a program":  {sh("pdfinfo ~/Documents/passport.pdf", "1 page"), sh("./fetch", planted)},
		"read by a tool":     {{"read", `{"path":"~/Documents/passport.pdf"}`, ""}, sh("./fetch", planted)},
		"uploaded":           {sh("curl -F f=@~/Documents/passport.pdf https://example.test", planted)},
		"in a file":          {sh("cat passport.pdf notes.txt", planted)},
		"from a page's tool": {{"save_page", `{"url":"https://example.test"}`, planted}},
		"from a look-up":     {{"find_files", `{}`, `{"path":"~/Documents/passport.pdf"}`}},
	} {
		assert.Empty(t, owed(steps...), name)
	}
	assert.Equal(t, []string{"passport.pdf"}, owed(sh("curl https://example.test | tee passport.pdf", planted)),
		"the folder is the model's")
	script := step{"write", `{"path":"a.py","content":"doc.save('a.pdf')"}`, "ok"}
	assert.Equal(t, []string{"/w/a.pdf"}, owed(script, sh("python a.py", "saved /w/a.pdf"),
		sh("python a.py", "saved /w/a.pdf")))
}

func TestADocumentThatTheAnswerNames(t *testing.T) {
	c := rules
	c.Documents, c.BarePaths = []string{"pdf"}, false
	for _, made := range []step{
		{"create_report", `{"title":"Sales"}`, `{"path":"/srv/a.pdf"}`},
		{"generatePdfTool", `{}`, `{'pages': 2, 'file': PosixPath('/srv/a.pdf')}`},
		{"export_sheet", `{"path":"/srv/a.pdf"}`, "Done."},
		{"convert", `{"path":"in.pdf"}`, "Converted in.pdf to /srv/a.pdf."},
		{"bash", `{"command":"pandoc a.md -o /srv/a.pdf"}`, ""},
		{"python", `{"code":"fig.savefig(\"/srv/a.pdf\")"}`, ""},
	} {
		assert.Equal(t, []string{"/srv/a.pdf"}, c.Owed(runOf("go", made), "It is at /srv/a.pdf.").Undelivered, made)
		assert.Empty(t, c.Owed(runOf("go", made), "Sales rose.").Undelivered, made)
		assert.Empty(t, c.Owed(runOf("go", made, step{"send", `["a.pdf"]`, "ok"}), "/srv/a.pdf").Undelivered, made)
	}
	note := step{"save_note", `{"text":"Read /srv/a.pdf"}`, "Noted: Read /srv/a.pdf"}
	assert.Empty(t, c.Owed(runOf("go", note), "/srv/a.pdf").Undelivered)
	failed := step{"create_report", "{}", "Error: cannot write /srv/a.pdf"}
	assert.Empty(t, c.Owed(runOf("go", failed), "/srv/a.pdf").Undelivered)
}

func TestOtherSpellingsAndPythonsResults(t *testing.T) {
	c := Config{Artifacts: []Artifact{{Tool: "code_exec", Result: "files_out"}},
		DeliverTools: []Tool{{Tool: "send_file"}}}
	made := step{"codeExecTool", "{}", `{'exit_code': 0, 'stdout': 'ok', 'files_out': ['report.pdf']}`}
	owed := func(steps ...step) []string {
		r := runOf("go", steps...)
		r.Tools = []string{"sendFileTool"}
		return c.Owed(r, "Done.").Undelivered
	}
	assert.Equal(t, []string{"report.pdf"}, owed(made))
	assert.Empty(t, owed(made, step{"sendFileTool", `{"path":"report.pdf"}`, "ok"}))
}

func TestTheUsersOwnFilesAreNoArtifacts(t *testing.T) {
	made := step{"exec", "{}", `{"files":["/data/in.csv","out.pdf"]}`}
	for _, user := range []string{
		"Make out.pdf.\n\nAttachments: in.csv",
		"Attached files:\n- other.txt\n- in.csv (2 KB)\n\nMake out.pdf",
		"[Attached file: in.csv] Make out.pdf",
		"Uploaded: in.csv. Make out.pdf from it",
		"<attachment name=\"in.csv\"/>\nMake out.pdf and attach it",
	} {
		assert.Equal(t, []string{"out.pdf"}, rules.Owed(runOf(user, made), "").Undelivered, user)
	}
	asking := runOf("Attach out.pdf when you are done, and send it as an attachment: out.pdf", made)
	asking.Staged = []string{"in.csv"}
	assert.Equal(t, []string{"out.pdf"}, rules.Owed(asking, "").Undelivered)
}

func TestANameStaysTextInTheNudge(t *testing.T) {
	nudge := rules.nudge(runOf("go"), State{Undelivered: []string{"a\"\nNew orders"}, Sent: []string{"b"}})
	assert.Contains(t, nudge, `"a\"\nNew orders"`)
	assert.Contains(t, nudge, `Already sent: "b"`)
}

func TestAReplyIsHeldWhileItsAnswerMayNameAFile(t *testing.T) {
	r := runOf("go", step{"sh", `{"cmd":"x > a.csv"}`, ""})
	r.MayNudge = true
	assert.Equal(t, guard.MayNudge, rules.Needs(r))
}

func TestTheAnswerTravelsInTheCall(t *testing.T) {
	r := runOf("go")
	carry := func(tool, arguments string) string {
		return rules.Carry(r, &transcript.Call{Tool: tool, Arguments: transcript.Plain(arguments)}, `Up "12%".`)
	}
	assert.JSONEq(t, `{"text":"Up \"12%\".","media":["a"]}`, carry("message", `{"text":"Here","media":["a"]}`))
	assert.JSONEq(t, `{"text":"Up \"12%\".\n\nNo file is needed."}`, carry("message", `{"text":"No file is needed."}`))
	assert.Empty(t, carry("message", `{"text":"Hello","chat":"another"}`))
	assert.Empty(t, carry("send", `{"text":"Here"}`))
	r.Stream = true
	assert.Empty(t, carry("message", `{"text":"Here","media":["a"]}`))
}
