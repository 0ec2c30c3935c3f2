package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stairwell/stairwell/bench/internal/sh"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/git"
)

// A replay is how repositories are measured.
type replay struct {
	out                   io.Writer
	commits               int
	expert, setup, checks string
	config                []byte
	settle                time.Duration
}

// A side is one of the two ways to check. Tools key their caches by directory, so
// neither finds anything of the repository's that the other made.
type side struct {
	shell       sh.Shell
	warm, check string
}

func (r replay) measure(ctx context.Context, source, work string) error {
	repository, last, _ := strings.Cut(source, "@")
	listed, err := git.Repo{Dir: repository}.Run(ctx,
		"rev-list", "--first-parent", "--reverse", "-n", fmt.Sprint(r.commits+1), cmp.Or(last, "HEAD"), "--")
	if err != nil {
		return err
	}
	commits, checks := strings.Fields(listed), text.ShellQuote(r.checks)
	sides := [2]side{
		{sh.Shell{Dir: filepath.Join(work, "expert")}, r.expert, r.expert},
		{sh.Shell{Dir: filepath.Join(work, "checks")}, checks + " run --scope all", checks + " run"},
	}
	for _, s := range sides {
		if err := r.prepare(ctx, s, repository, commits[0]); err != nil {
			return err
		}
	}
	fmt.Fprintf(r.out, "%s\n%-8s %26s %26s\n", source, "", "wall: expert, checks", "CPU: expert, checks")
	var total [2]sh.Result
	for i, commit := range commits[1:] {
		ends, failure := r.race(ctx, sides, commit, i%2)
		if failure != nil {
			return failure
		}
		switch r.print(commit[:7], ends); {
		case (ends[0].Exit == 0) != (ends[1].Exit == 0):
			outputs := tail(ends[0]) + "\n" + tail(ends[1])
			err = errors.Join(err, fmt.Errorf("only one side passes %.7s:\n%s", commit, outputs))
		case ends[0].Exit != 0:
			fmt.Fprintln(r.out, "         fails on both sides, and is not in the total")
		default:
			for j, end := range ends {
				total[j].Wall, total[j].CPU = total[j].Wall+end.Wall, total[j].CPU+end.CPU
			}
		}
	}
	if total[1].Wall > 0 {
		r.print("total", total)
	}
	return err
}

func (r replay) prepare(ctx context.Context, s side, repository, commit string) error {
	dir := text.ShellQuote(s.shell.Dir)
	err := sh.Shell{}.Must(ctx, fmt.Sprintf("git clone -q --shared --no-checkout -- %s %s && cd %[2]s && "+
		"git checkout -q -B main %s && git remote remove origin && "+
		"mkdir -p .git/info && echo /checks.yaml >> .git/info/exclude && %s",
		text.ShellQuote(repository), dir, commit, r.setup))
	if err = errors.Join(err, os.WriteFile(filepath.Join(s.shell.Dir, "checks.yaml"), r.config, 0o644)); err != nil {
		return err
	}
	time.Sleep(r.settle)
	_, err = s.shell.Run(ctx, s.warm) // a parent that fails warms the caches too
	return err
}

// race checks one commit on both sides, starting with the given one.
func (r replay) race(ctx context.Context, sides [2]side, commit string, first int) (ends [2]sh.Result, err error) {
	for _, s := range sides {
		if err := s.shell.Must(ctx, "git read-tree -m -u HEAD "+commit+" && git reset -q"); err != nil {
			return ends, err
		}
	}
	time.Sleep(r.settle)
	for _, i := range []int{first, 1 - first} {
		if ends[i], err = sides[i].shell.Run(ctx, sides[i].check); err != nil {
			return ends, err
		}
		if err := sides[i].shell.Must(ctx, "git reset -q "+commit); err != nil {
			return ends, err
		}
	}
	return ends, nil
}

func (r replay) print(label string, ends [2]sh.Result) {
	columns := func(expert, checks time.Duration) string {
		ratio := expert.Seconds() / checks.Seconds()
		return fmt.Sprintf("%7.2f s %7.2f s %5.2fx", expert.Seconds(), checks.Seconds(), ratio)
	}
	fmt.Fprintf(r.out, "%-8s %s %s\n", label, columns(ends[0].Wall, ends[1].Wall), columns(ends[0].CPU, ends[1].CPU))
}

func tail(r sh.Result) string { return text.Tail([]byte(r.String()), 2000) }
