package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/proc"
)

// objects reads git objects through one process, started when first needed.
type objects struct {
	repo git.Repo

	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

type object struct {
	id, kind string // empty if there is no such object
	data     []byte
}

// commit resolves a name to a commit's id, or to "" if it names none.
func (o *objects) commit(name string) (string, error) {
	obj, err := o.read(name + "^{commit}")
	return obj.id, err
}

// read looks up a name that has no newline in it.
func (o *objects) read(name string) (object, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	obj, err := o.ask(name)
	if err != nil {
		return object{}, fmt.Errorf("git cannot read %s: %w", name, errors.Join(err, o.stop()))
	}
	return obj, nil
}

func (o *objects) ask(name string) (object, error) {
	if o.cmd == nil {
		if err := o.start(); err != nil {
			return object{}, err
		}
	}
	if _, err := io.WriteString(o.in, name+"\n"); err != nil {
		return object{}, err
	}
	header, err := o.out.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") || strings.HasSuffix(header, " ambiguous\n") {
		return object{}, err
	}
	fields := strings.Fields(header)
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil || len(fields) != 3 {
		return object{}, fmt.Errorf("unexpected answer %q", header)
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(o.out, data)
	return object{id: fields[0], kind: fields[1], data: data[:size:size]}, err
}

func (o *objects) start() (err error) {
	cmd := o.repo.Command(context.Background(), "cat-file", "--batch")
	if o.in, o.out, err = startPiped(cmd); err == nil {
		o.cmd = cmd
	}
	return err
}

// startPiped starts a command that answers requests one by one.
func startPiped(cmd *exec.Cmd) (io.WriteCloser, *bufio.Reader, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return in, bufio.NewReaderSize(out, 64<<10), cmd.Start()
}

func (o *objects) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stop()
}

func (o *objects) stop() error {
	cmd := o.cmd
	if cmd == nil {
		return nil
	}
	o.cmd = nil
	err := o.in.Close()
	_, _ = io.Copy(io.Discard, o.out) // lets git finish an answer that was given up on
	_, waitErr := proc.Wait(context.Background(), cmd)
	return errors.Join(err, waitErr)
}
