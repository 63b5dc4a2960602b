package trip

import "sync"

// Later holds work that a server does in the background, once it has closed the response's body.
// The zero value, which is what a request has with no server, takes none.
type Later struct {
	mu   sync.Mutex
	open bool
	work []func()
}

// Open promises that Take will be called.
func (l *Later) Open() { l.open = true }

// Add reports whether the server will do work.
func (l *Later) Add(work func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open {
		l.work = append(l.work, work)
	}
	return l.open
}

// Last calls f after all the work that has been added, or now if there is none.
func (l *Later) Last(f func()) {
	l.mu.Lock()
	waits := len(l.work) > 0
	if waits {
		l.work = append(l.work, f)
	}
	if l.mu.Unlock(); !waits {
		f()
	}
}

// Take returns the work in order, and refuses more.
func (l *Later) Take() (work []func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	work, l.work, l.open = l.work, nil, false
	return work
}
