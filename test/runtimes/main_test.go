//go:build linux

// Package runtimes runs unmodified agent runtimes through the turnguard binary, against a
// scripted model, and checks what their users see. Run install.sh first.
package runtimes

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/turnguard/turnguard/internal/testenv"
)

// isolated is set in the copy of the test binary that has a network of its own.
const isolated = "TURNGUARD_TEST_ISOLATED"

func TestRuntimes(t *testing.T) {
	needInstalled(t)
	for _, rt := range runtimes {
		t.Run(rt.name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, rt)
			for _, c := range cases {
				wanted := cmp.Or(rt.only, c.name) == c.name
				if wanted && (c.applies == nil || c.applies(rt)) {
					t.Run(c.name, func(t *testing.T) { c.play(newScene(t, m)) })
				}
			}
		})
	}
}

// TestMain moves the tests into a network namespace with only loopback, so that
// no runtime can reach its vendor.
func TestMain(m *testing.M) {
	var err error
	switch {
	case !installed():
		m.Run()
	case os.Getenv(isolated) == "":
		err = runIsolated()
	default:
		err = raiseLoopback()
		if err == nil {
			m.Run()
		}
	}
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "the runtimes need a network namespace of their own:", err)
		os.Exit(1)
	}
}

// installed looks for the last link that install.sh makes.
func installed() bool {
	_, err := os.Stat("testdata/python/.venv-litellm")
	return err == nil
}

func needInstalled(t *testing.T) {
	if !installed() {
		testenv.Missing(t, "the runtimes are not installed: run test/runtimes/install.sh")
	}
}

func runIsolated() error {
	// Listing the command's packages downloads its modules, while there still is a network.
	list := exec.Command("go", "list", "-deps", "github.com/turnguard/turnguard/cmd/turnguard")
	list.Stderr = os.Stderr
	if err := list.Run(); err != nil {
		return err
	}
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), isolated+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	return cmd.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
