package workspace

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/proc"
)

// objects reads git objects through one process, started when first needed.
type objects struct {
	repo  git.Repo
	flags []string // for "git cat-file"

	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (g *Git) setReaders() {
	g.objects = &objects{repo: g.repo, flags: []string{"--batch"}}
	g.filtered = &objects{repo: withoutLFS(g.repo), flags: []string{"--batch", withFilters}}
}

func (g *Git) closeReaders() error { return errors.Join(g.objects.close(), g.filtered.close()) }

// withFilters makes a request a blob and its path.
const withFilters = "--filters"

type object struct {
	id, kind string // empty if there is no such object
	size     int
	data     []byte
}

// commit resolves a name to a commit's id, or to "" if it names none.
func (o *objects) commit(name string) (string, error) {
	obj, err := o.read(name + "^{commit}")
	return obj.id, err
}

// read looks up a name that has no newline in it.
func (o *objects) read(name string) (object, error) { return o.readUpTo(name, math.MaxInt) }

// readUpTo leaves out the data of an object that is larger than limit.
func (o *objects) readUpTo(name string, limit int) (object, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	obj, err := o.ask(name, limit)
	if err != nil {
		return object{}, fmt.Errorf("git cannot read %s: %w", name, errors.Join(err, o.stop()))
	}
	return obj, nil
}

func (o *objects) ask(name string, limit int) (object, error) {
	if o.cmd == nil {
		if err := o.start(); err != nil {
			return object{}, err
		}
	}
	if slices.Contains(o.flags, withFilters) {
		return o.askFiltered(name)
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
	if size > limit {
		_, _ = o.cmd.Process.Kill(), o.stop() // which is quicker than hearing it out
		return object{id: fields[0], kind: fields[1], size: size}, nil
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(o.out, data)
	return object{id: fields[0], kind: fields[1], size: size, data: data[:size:size]}, err
}

// askFiltered cannot go by the size in git's header, which is that before the
// filters. It asks next for an object that does not exist, and reads up to that answer.
func (o *objects) askFiltered(request string) (object, error) {
	id, _, _ := strings.Cut(request, " ")
	end := "no-such-object-" + rand.Text() + "!"
	if _, err := io.WriteString(o.in, request+"\n"+end+"\n"); err != nil {
		return object{}, err
	}
	var answer []byte
	for last := []byte("\n" + end + " missing\n"); ; {
		line, err := o.out.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return object{}, fmt.Errorf("its filter failed: %w", err)
		}
		answer = append(answer, line...)
		if whole, done := bytes.CutSuffix(answer, last); done {
			header, data, _ := bytes.Cut(whole, []byte("\n"))
			if !bytes.HasPrefix(header, []byte(id+" blob ")) {
				return object{}, fmt.Errorf("unexpected answer %q", header)
			}
			return object{id: id, kind: "blob", data: slices.Clip(data)}, nil
		}
	}
}

func (o *objects) start() (err error) {
	cmd := o.repo.Command(context.Background(), append([]string{"cat-file"}, o.flags...)...)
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

// An objectCache remembers the latest answers to questions about objects, which never change.
// A task's step asks the same few several times. Callers must not modify an answer.
type objectCache[Q comparable, A any] struct {
	mu    sync.Mutex
	known map[Q]A
}

func (c *objectCache[Q, A]) get(question Q, ask func() (A, error)) (A, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answer, found := c.known[question]; found {
		return answer, nil
	}
	if c.known == nil || len(c.known) >= 32 {
		c.known = map[Q]A{}
	}
	answer, err := ask()
	if err == nil {
		c.known[question] = answer
	}
	return answer, err
}
