package backend

import (
	"bufio"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

// servePostgres speaks the simple query protocol, and answers every query with one row.
func servePostgres(in *bufio.Reader, out io.Writer) {
	wire := pgproto3.NewBackend(in, out)
	if _, err := wire.ReceiveStartupMessage(); err != nil {
		return
	}
	wire.Send(&pgproto3.AuthenticationOk{})
	wire.Send(&pgproto3.ParameterStatus{Name: "standard_conforming_strings", Value: "on"})
	wire.Send(&pgproto3.ParameterStatus{Name: "client_encoding", Value: "UTF8"})
	for {
		wire.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		wire.Flush()
		message, _ := wire.Receive()
		query, ok := message.(*pgproto3.Query)
		if !ok {
			return
		}
		take(query.String)
		wire.Send(&pgproto3.RowDescription{Fields: []pgproto3.FieldDescription{
			{Name: []byte("name"), DataTypeOID: pgtype.TextOID},
		}})
		wire.Send(&pgproto3.DataRow{Values: [][]byte{[]byte("kettle")}})
		wire.Send(&pgproto3.CommandComplete{CommandTag: []byte("SELECT 1")})
	}
}
