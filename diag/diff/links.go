package diff

import (
	"path"
	"slices"
	"strings"
)

// A LinkedTree is a [Tree] that may hold symbolic links.
type LinkedTree interface {
	Tree

	// Links maps the path of each symbolic link to its target, as written.
	Links() (map[string]string, error)
}

// An Alias is a second name of a changed path.
type Alias struct {
	Path string // it is a symbolic link, or lies below one
	Of   string // the changed path that it leads to
}

// Aliases returns the names under which a changed path can also be read, through
// one relative symbolic link. There are none unless After is a [LinkedTree].
func (c Change) Aliases() ([]Alias, error) {
	tree, ok := c.After.(LinkedTree)
	if !ok || len(c.Files) == 0 {
		return nil, nil
	}
	links, err := tree.Links()
	if len(links) == 0 {
		return nil, err
	}
	byTarget := map[string][]string{}
	for link, target := range links {
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(link), target)
			byTarget[target] = append(byTarget[target], link)
		}
	}
	var aliases []Alias
	for _, changed := range c.Paths() {
		// A link to the root leads to everything, and so says nothing of one path.
		for target := changed; target != "." && target != "/"; target = path.Dir(target) {
			for _, link := range byTarget[target] {
				aliases = append(aliases, Alias{Path: link + changed[len(target):], Of: changed})
			}
		}
	}
	slices.SortFunc(aliases, func(a, b Alias) int { return strings.Compare(a.Path, b.Path) })
	return aliases, err
}
