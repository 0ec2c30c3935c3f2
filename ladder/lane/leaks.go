package lane

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/internal/commits"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/workspace"
	"github.com/stairwell/stairwell/verifier"
)

// refuseSecrets returns an error if pushing a commit would publish a known secret, or a
// copy of one of the rules' "copy" files. It reads every file and message that the
// commit's history adds, since a push sends what a later commit has deleted too.
func (s *Steps) refuseSecrets(ctx context.Context, r Request, target, commit string) error {
	objects, err := s.Repo.commits.NewObjects(ctx, target, commit)
	if err != nil || len(objects) == 0 {
		return err
	}
	ws, err := workspace.Open(ctx, s.Repo.dir)
	if err != nil {
		return err
	}
	defer closeWorkspace(ws)
	base := ws.Tree(staircase.Snapshot(target))
	rules, err := s.Load(base)
	if err != nil {
		return halt(ladder.CauseUnverified, "cannot read the rules of "+r.Target+": "+err.Error())
	}
	private, err := s.Repo.privateFiles(ctx, rules.Staircase.Copy)
	if err != nil {
		return err
	}
	known := secret.New(secret.Sources{
		Files: rules.Staircase.Copy, Dirs: func() []string { return []string{s.Repo.dir} },
		Base: func() diff.Tree { return base },
	})
	var findings []diag.Diagnostic
	seen := slices.Clone(r.Waive)
	for _, o := range objects {
		var why string
		if original := s.Repo.originalOf(o, private); original != "" {
			why = "is a copy of " + original + ", which is private"
		} else if origin := known.Origin(string(o.Data)); origin != "" {
			why = "holds the secret value of " + origin
		}
		if fingerprint := state.Key(o.Path, why)[:16]; why != "" && !slices.Contains(seen, fingerprint) {
			seen, findings = append(seen, fingerprint), append(findings, diag.Diagnostic{
				Check: verifier.GuardCheck, Rule: "secret", File: o.Path, Blocking: true, Severity: diag.Error,
				Message: cmp.Or(o.Path, "a commit's message") + " " + why, Fingerprint: fingerprint,
			})
		}
	}
	if len(findings) == 0 {
		return nil
	}
	e := failure(ladder.CauseSecret, findings[0].Message)
	e.Findings = findings
	for i := range findings {
		e.Payload += "Nothing that is committed may hold a secret: " + findings[i].Message + ".\n"
	}
	return &haltError{e}
}

// A privateFile is one that the rules copy from the user's tree.
type privateFile struct {
	size int
	text []byte // if it is small enough to look for inside another file
}

func (r *Repo) privateFiles(ctx context.Context, patterns []string) (map[string]privateFile, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	var names []string
	root := os.DirFS(r.dir)
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error { // what we cannot read is not copied
		switch within := glob.MatchWithin(patterns, name); {
		case err != nil || name == ".":
		case entry.IsDir() && (entry.Name() == ".git" || !within && !glob.MayMatchBelow(patterns, name)):
			return fs.SkipDir
		case within && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	copied, err := r.copied(ctx, patterns, names)
	files := map[string]privateFile{}
	for name := range copied {
		const shortest, longest = 8, 64 << 10
		if info, err := fs.Stat(root, name); err == nil && info.Mode().IsRegular() && info.Size() >= shortest {
			file := privateFile{size: int(info.Size())}
			if file.size <= longest {
				data, _ := fs.ReadFile(root, name) // as above
				file.text = bytes.TrimSpace(data)
			}
			files[name] = file
		}
	}
	return files, err
}

// originalOf names the private file that an object is, or holds the whole of.
func (r *Repo) originalOf(o commits.Object, private map[string]privateFile) (original string) {
	if _, ok := private[o.Path]; ok {
		return o.Path
	}
	for name, file := range private {
		same := len(file.text) > 0 && bytes.Contains(o.Data, file.text)
		if !same && file.size == len(o.Data) {
			data, _ := os.ReadFile(filepath.Join(r.dir, filepath.FromSlash(name))) // then it was not copied either
			same = bytes.Equal(data, o.Data)
		}
		if same && (original == "" || name < original) {
			original = name
		}
	}
	return original
}
