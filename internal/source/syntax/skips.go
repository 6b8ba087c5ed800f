package syntax

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// MaySkip reports whether the function can do without this line when nothing has failed: the line
// lies in a branch, or an earlier branch returns. A test that an error is not nil does not count.
func (s *Spot) MaySkip() bool {
	return slices.ContainsFunc(InFunction[*ast.IfStmt](s), func(branch *ast.IfStmt) bool {
		// The line that opens the body holds the condition, which always runs.
		if s.line(branch.Body.Pos()) < s.at && s.at <= s.line(branch.End()) {
			return true
		}
		failed := strings.HasSuffix(strings.ToLower(types.ExprString(branch.Cond)), "err != nil")
		return s.line(branch.End()) < s.at && !failed && len(Within[*ast.ReturnStmt](branch.Body)) > 0
	})
}
