package scope

// Declared is a package that no manifest describes.
type Declared struct {
	Dir       string
	DependsOn []string // the directories of other packages, declared or not
}
