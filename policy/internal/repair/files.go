package repair

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// The strictest common limits on images, which are Anthropic's.
const (
	maxImageBytes   = 5 << 20
	maxImageSide    = 8000
	manyImages      = 20
	maxSideWhenMany = 2000
)

func (e *refusedRequest) file(site transcript.Repair) file {
	f, known := e.files[site.Part]
	if !known {
		f = inspect(site.Part)
		e.files[site.Part] = f
	}
	return f
}

func (e *refusedRequest) fileSites(defect transcript.Defect, has func(file) bool) []transcript.Repair {
	return e.sites(defect, func(site transcript.Repair) bool { return has(e.file(site)) })
}

// faultyFiles finds the files that are not what they claim to be, or are over a limit that the complaint states.
func (e *refusedRequest) faultyFiles() []transcript.Repair {
	found := e.fileSites(transcript.WrongMediaType, file.mislabelled)
	for i := range found {
		found[i].Text = e.file(found[i]).actual
	}
	found = append(found, e.fileSites(transcript.BrokenMedia, func(f file) bool { return f.broken || f.cutOff })...)
	side, size := e.complaint.least(statedWidth), e.complaint.maxBytes()
	return append(found, e.fileSites(transcript.OversizedMedia, func(f file) bool {
		return side > 0 && f.side > side || size > 0 && f.size > size
	})...)
}

// removableFiles returns the files that are still in place and for which has holds. It spares those that came with
// the user's newest words: that user is better served by the error than by an answer written without them.
func (e *refusedRequest) removableFiles(defect transcript.Defect, has func(transcript.Repair) bool) []transcript.Repair {
	gone := map[transcript.Part]bool{}
	for _, repair := range e.edits.Repairs {
		gone[repair.Part] = gone[repair.Part] || repair.Defect.Loses()
	}
	first, end := e.newestMessage()
	return e.sites(defect, func(site transcript.Repair) bool {
		return (site.Result != nil || site.Turn < first || site.Turn >= end) && !gone[site.Part] && has(site)
	})
}

// newestMessage returns the turns that hold the user's newest words, with the files and reminders around those.
func (e *refusedRequest) newestMessage() (first, end int) {
	byUser := func(i int) bool { return i >= 0 && i < len(e.Turns) && e.Turns[i].Role == transcript.User }
	wordless := func(i int) bool { return byUser(i) && e.Said(&e.Turns[i]) == "" }
	first, end = e.Start-1, e.Start
	for wordless(first) && byUser(first-1) {
		first--
	}
	for wordless(first - 1) {
		first--
	}
	for byUser(end) {
		end++
	}
	return first, end
}

// suspectFiles returns the removable files that the complaint may be about.
func (e *refusedRequest) suspectFiles(defect transcript.Defect, has func(transcript.Repair) bool) []transcript.Repair {
	named := e.namesFile()
	some := slices.ContainsFunc(e.sites(defect, always), named)
	return e.removableFiles(defect, func(site transcript.Repair) bool {
		return (!some || named(site)) && e.speaksOf(site) && has(site)
	})
}

// mediumWords name each medium, in a part's members or media type and in a complaint.
var mediumWords = []*regexp.Regexp{
	hint(`image|vision`), hint(`video`), hint(`audio`), hint(`\bdocuments?\b|pdf|(^|"|input_)file"`),
}

// speaksOf reports whether the complaint names the medium of a file, or none.
func (e *refusedRequest) speaksOf(site transcript.Repair) bool {
	var marks []string
	for key, v := range site.Part.Source.Members() {
		marks = append(marks, key+`"`, v.Get("mimeType").Or(v.Get("mime_type")).Str())
	}
	marks = append(marks, site.Part.Source.Get("type").Raw())
	own := slices.IndexFunc(mediumWords, func(w *regexp.Regexp) bool { return w.MatchString(strings.Join(marks, " ")) })
	// An error may as well list what is allowed.
	listed := e.complaint.is(allowedList) || !slices.ContainsFunc(mediumWords, e.complaint.is)
	return own < 0 || listed || e.complaint.is(mediumWords[own])
}

var (
	allowedList = hint(`expected to be|one of|try again with|must be`)
	place       = regexp.MustCompile(`\b(?:messages|input|contents)[.\[/]{1,2}\d[\w.\[\]/]*`)
	placeStep   = regexp.MustCompile(`\d+\.member|\w+`)
)

// namesFile returns a test for whether the complaint points to a file, by its place or by its address.
func (e *refusedRequest) namesFile() func(transcript.Repair) bool {
	items := e.namedItems()
	return func(site transcript.Repair) bool {
		source := site.Part.Source
		return within(items, source) || !site.Part.Data.Exists() && e.namesAddress(source)
	}
}

// namedItems returns the elements of the history to which the complaint gives a path.
func (e *refusedRequest) namedItems() (items []string) {
	for _, path := range place.FindAllString(e.complaint.whole, 8) {
		items = append(items, itemAt(e.sent().Body(), path).Raw())
	}
	return items
}

func within(items []string, v rawjson.Value) bool {
	return slices.ContainsFunc(items, func(item string) bool { return strings.Contains(item, v.Raw()) })
}

// itemAt returns the last element of a list that path leads through.
func itemAt(v rawjson.Value, path string) (item rawjson.Value) {
	for _, step := range placeStep.FindAllString(path, -1) {
		digits, fromOne := strings.CutSuffix(step, ".member")
		i, err := strconv.Atoi(digits)
		if fromOne {
			i--
		}
		if items := slices.Collect(v.Items()); err == nil && i >= 0 && i < len(items) {
			v, item = items[i], items[i]
		} else {
			v = v.Get(step).Or(v)
		}
	}
	return item
}

func (e *refusedRequest) namesAddress(v rawjson.Value) bool {
	for key, member := range v.Members() {
		link, _, _ := strings.Cut(member.Str(), "?")
		if (strings.Contains(link, "://") || key == "file_id") && e.complaint.names(link) || e.namesAddress(member) {
			return true
		}
	}
	return false
}

// unsupportedFiles finds the files of a medium that the model does not take at all.
func (e *refusedRequest) unsupportedFiles() []transcript.Repair {
	if e.complaint.is(aboutFormat) {
		return nil
	}
	return e.removableFiles(transcript.RefusedMedia, e.speaksOf)
}

// surplusFiles finds the files that are over a limit on their number, which is halved if the complaint states none.
// The oldest go first, and a tool's before the user's. The model has yet to see those of the newest results.
func (e *refusedRequest) surplusFiles() []transcript.Repair {
	count := len(e.sites(transcript.RefusedMedia, e.speaksOf))
	for _, repair := range e.edits.Repairs {
		if repair.Part.Kind == transcript.MediaPart && repair.Defect.Loses() && e.speaksOf(repair) {
			count--
		}
	}
	surplus := count - count/2
	if limits := e.complaint.all(statedCount); len(limits) > 0 && limits[0] < count {
		surplus = count - limits[0]
	}
	seen := e.AfterModel()
	worth := func(site transcript.Repair) int {
		if site.Result != nil && site.Turn < seen {
			return 0
		}
		return 1
	}
	files := e.removableFiles(transcript.RefusedMedia, e.speaksOf)
	slices.SortStableFunc(files, func(a, b transcript.Repair) int { return worth(a) - worth(b) })
	return files[:min(surplus, len(files))]
}

// filesOfOthers finds the files that are not the user's, for a provider that takes only those.
func (e *refusedRequest) filesOfOthers() []transcript.Repair {
	return e.removableFiles(transcript.RefusedMedia, func(site transcript.Repair) bool {
		return (site.Result != nil || e.Turns[site.Turn].Role != transcript.User) && e.speaksOf(site)
	})
}

func (e *refusedRequest) namedFiles() []transcript.Repair {
	return e.removableFiles(transcript.RefusedMedia, e.namesFile())
}

// doubtfulFiles finds the images that are over the common limits.
func (e *refusedRequest) doubtfulFiles() []transcript.Repair {
	side := maxImageSide
	if len(e.fileSites(transcript.OversizedMedia, func(f file) bool { return f.side > 0 })) > manyImages {
		side = maxSideWhenMany
	}
	return e.suspectFiles(transcript.OversizedMedia, func(site transcript.Repair) bool {
		f := e.file(site)
		return f.side > side || f.side > 0 && f.size > maxImageBytes
	})
}

// linkedFiles finds the files that the provider has to fetch, since addresses expire.
func (e *refusedRequest) linkedFiles() []transcript.Repair {
	return e.suspectFiles(transcript.RefusedMedia, func(site transcript.Repair) bool { return !site.Part.Data.Exists() })
}

// newestFiles takes the last turn with files, since the provider has accepted those before it.
func (e *refusedRequest) newestFiles() []transcript.Repair {
	files := e.allFiles()
	if len(files) == 0 {
		return nil
	}
	newest := slices.MaxFunc(files, func(a, b transcript.Repair) int { return cmp.Compare(a.Turn, b.Turn) }).Turn
	return slices.DeleteFunc(files, func(site transcript.Repair) bool { return site.Turn < newest })
}

func (e *refusedRequest) allFiles() []transcript.Repair {
	if e.complaint.is(aboutFetching) {
		return e.linkedFiles()
	}
	return e.suspectFiles(transcript.RefusedMedia, always)
}
