package layout

// This file is also compiled into the patched linker, so it imports nothing.

// A SymbolTable is all that a program is made of, before anything has an address.
type SymbolTable struct {
	Symbols []Symbol
	// Foreign is a digest of the C objects and of the flags that link them.
	Foreign uint64
}

// NoSymbol is the index of a symbol that the linker dropped as unused.
const NoSymbol = -1

// A Symbol is a function or a piece of data. Symbols refer to each other by their index in the table.
type Symbol struct {
	Name string // may be empty, or shared with others
	ABI  int    // tells a function from its wrapper for another calling convention
	ID   int64  // by which the linker knows it, in every link of the same program

	// Digest covers its kind, size, alignment and bytes, and where and how it refers to
	// others, but not to whom. Nor does it cover line numbers, or the methods of a type.
	Digest uint64
	Refs   []Ref

	// Root says that the system, the runtime or C code uses it without a Ref.
	Root bool
	// Scanned is its size, if the collector scans it for pointers in every cycle.
	Scanned int64

	// Sources has the position of a function, and then those of the functions inlined in it.
	Sources   []Source
	Probeable bool     // a probe can be put in front of it
	Calls     []string // the methods that it calls through interfaces
	Reflects  bool     // it may call any exported method

	Methods   []Method // of a type
	Converted bool     // a value of the type may be stored in an interface
	Indirect  bool     // it is a pointer, slice, function or interface type
	Requires  []string // the methods of an interface type
}

// A Ref is a relocation.
type Ref struct {
	Target int
	// Weak says that it does not keep its target in the program.
	Weak bool
}

// A Method is an entry in the method table of a type.
type Method struct {
	Name, Signature string
	// Type describes the signature. InterfaceFunc is the function that an
	// interface calls, and ValueFunc the one for a value. Each may be NoSymbol.
	Type, InterfaceFunc, ValueFunc int
}

// A Source is where a function is declared.
type Source struct {
	Name, File string
	Line       int
}

// Landmarks are the addresses of what a Template has to mend by itself.
type Landmarks struct {
	File, Text                   uint32 // the first byte of the file, and of the code
	Header, Functab, Findfunctab uint32 // the runtime's tables of functions
	FIPS                         uint32 // zero if the program has no such checksum
}

// The settings that the patched linker reads.
const (
	// ListVariable names a file. The linker writes its functions there, for Parse, and stops.
	ListVariable = "CONTEND_LINK_LIST"
	// OffsetsVariable names a file, written by Format, that says where each function goes.
	OffsetsVariable = "CONTEND_LINK_OFFSETS"
	// SitesVariable names a file, which the linker writes only for a program that can be a Template. It has Landmarks, and then
	// three numbers of 32 bits for each word that depends on the layout: its address, the function that it
	// points to, and the one that it counts from. Functions are numbered from 1, and 0 is none.
	SitesVariable = "CONTEND_LINK_SITES"
	// CopyVariable names a file. The linker copies itself there, and stops. So "go run"
	// can build it, which keeps the program in Go's own cache.
	CopyVariable = "CONTEND_LINK_COPY"
	// SymbolsVariable names a file. The linker writes its SymbolTable there as a gob, and stops.
	SymbolsVariable = "CONTEND_LINK_SYMBOLS"
	// HomeVariable holds the path of the source, which is left out of SymbolTable.Foreign.
	HomeVariable = "CONTEND_LINK_HOME"
	// ProbesVariable names a file of symbol IDs, written by Format: an array of bytes, and then
	// the functions to probe. When the program enters the i-th of those, it sets the i-th byte.
	ProbesVariable = "CONTEND_LINK_PROBES"
)
