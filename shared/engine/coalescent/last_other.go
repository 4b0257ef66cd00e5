//go:build !amd64

package coalescent

var vectors = false

func (*Workspace) trackFew(*deme) { panic("no vectors") }
