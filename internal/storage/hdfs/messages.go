package hdfs

import "github.com/hibana-go/hibana/internal/hadoop/ipc"

// The NameNode's messages. Each has the name that Hadoop gives it, and only the fields used here.

type extendedBlock struct {
	PoolID          string `pb:"1"`
	BlockID         int64  `pb:"2"`
	GenerationStamp int64  `pb:"3"`
	NumBytes        int64  `pb:"4"`
}

type datanodeID struct {
	IPAddr       string `pb:"1"`
	HostName     string `pb:"2"`
	DatanodeUUID string `pb:"3"`
	XferPort     int32  `pb:"4"`
	InfoPort     int32  `pb:"5"`
	IPCPort      int32  `pb:"6"`
}

type datanodeInfo struct {
	ID       datanodeID `pb:"1"`
	Location string     `pb:"8"` // the rack, without which the NameNode cannot exclude the node
}

type locatedBlock struct {
	B            extendedBlock  `pb:"1"`
	Offset       int64          `pb:"2"`
	Locs         []datanodeInfo `pb:"3"`
	Corrupt      bool           `pb:"4"`
	BlockToken   ipc.Token      `pb:"5"`
	StorageTypes []int32        `pb:"7"`
	StorageIDs   []string       `pb:"8"`
	// In an erasure-coded file, the part of the block that each of Locs holds, and its token.
	BlockIndices []byte      `pb:"9,optional"`
	BlockTokens  []ipc.Token `pb:"10"`
}

type locatedBlocks struct {
	FileLength          int64                `pb:"1"` // without a last block that is being written
	Blocks              []locatedBlock       `pb:"2"`
	LastBlock           *locatedBlock        `pb:"4"`
	IsLastBlockComplete bool                 `pb:"5"`
	FileEncryptionInfo  *fileEncryptionInfo  `pb:"6"`
	ECPolicy            *erasureCodingPolicy `pb:"7"`
}

type fileEncryptionInfo struct{}

type erasureCodingPolicy struct {
	Schema   ecSchema `pb:"2"`
	CellSize int64    `pb:"3"`
	ID       int32    `pb:"4"`
}

type ecSchema struct {
	DataUnits int64 `pb:"2"`
}

const directoryType = 1

type hdfsFileStatus struct {
	FileType         int32  `pb:"1"`
	Path             []byte `pb:"2"`
	Length           int64  `pb:"3"`
	ModificationTime int64  `pb:"7"`
	BlockSize        int64  `pb:"11"`
	FileID           int64  `pb:"13"`
}

type fsPermission struct {
	Perm int32 `pb:"1"`
}

type fsServerDefaults struct {
	BlockSize           int64 `pb:"1"`
	Replication         int32 `pb:"4"`
	EncryptDataTransfer bool  `pb:"6"`
}

type getServerDefaultsResponse struct {
	ServerDefaults fsServerDefaults `pb:"1"`
}

type getFileInfoRequest struct {
	Src string `pb:"1"`
}

type getFileInfoResponse struct {
	FS *hdfsFileStatus `pb:"1"`
}

type getListingRequest struct {
	Src          string `pb:"1"`
	StartAfter   []byte `pb:"2"`
	NeedLocation bool   `pb:"3"`
}

type getListingResponse struct {
	DirList *directoryListing `pb:"1"`
}

type directoryListing struct {
	PartialListing   []hdfsFileStatus `pb:"1"`
	RemainingEntries int32            `pb:"2"`
}

type getBlockLocationsRequest struct {
	Src    string `pb:"1"`
	Offset int64  `pb:"2"`
	Length int64  `pb:"3"`
}

type getBlockLocationsResponse struct {
	Locations locatedBlocks `pb:"1"`
}

type reportBadBlocksRequest struct {
	Blocks []locatedBlock `pb:"1"`
}

type mkdirsRequest struct {
	Src          string       `pb:"1"`
	Masked       fsPermission `pb:"2"`
	CreateParent bool         `pb:"3"`
	Unmasked     fsPermission `pb:"4"` // counts instead under a default ACL
}

type rename2Request struct {
	Src           string `pb:"1"`
	Dst           string `pb:"2"`
	OverwriteDest bool   `pb:"3"`
}

type deleteRequest struct {
	Src       string `pb:"1"`
	Recursive bool   `pb:"2"`
}

// Bits of createRequest.CreateFlag.
const (
	createIfMissing = 0x01
	overwrite       = 0x02
	shouldReplicate = 0x80 // even in an erasure-coded folder
)

type createRequest struct {
	Src          string       `pb:"1"`
	Masked       fsPermission `pb:"2"`
	ClientName   string       `pb:"3"`
	CreateFlag   int32        `pb:"4"`
	CreateParent bool         `pb:"5"`
	Replication  int32        `pb:"6"`
	BlockSize    int64        `pb:"7"`
	Unmasked     fsPermission `pb:"9"`
}

type createResponse struct {
	FS hdfsFileStatus `pb:"1"`
}

type addBlockRequest struct {
	Src          string         `pb:"1"`
	ClientName   string         `pb:"2"`
	Previous     *extendedBlock `pb:"3"`
	ExcludeNodes []datanodeInfo `pb:"4"`
	FileID       int64          `pb:"5"`
}

type addBlockResponse struct {
	Block locatedBlock `pb:"1"`
}

type abandonBlockRequest struct {
	B      extendedBlock `pb:"1"`
	Src    string        `pb:"2"`
	Holder string        `pb:"3"`
	FileID int64         `pb:"4"`
}

type updateBlockForPipelineRequest struct {
	Block      extendedBlock `pb:"1"`
	ClientName string        `pb:"2"`
}

type updateBlockForPipelineResponse struct {
	Block locatedBlock `pb:"1"`
}

type updatePipelineRequest struct {
	ClientName string        `pb:"1"`
	OldBlock   extendedBlock `pb:"2"`
	NewBlock   extendedBlock `pb:"3"`
	NewNodes   []datanodeID  `pb:"4"`
	StorageIDs []string      `pb:"5"`
}

type fsyncRequest struct {
	Src             string `pb:"1"`
	Client          string `pb:"2"`
	LastBlockLength int64  `pb:"3,zigzag"`
	FileID          int64  `pb:"4"`
}

type completeRequest struct {
	Src        string         `pb:"1"`
	ClientName string         `pb:"2"`
	Last       *extendedBlock `pb:"3"`
	FileID     int64          `pb:"4"`
}

type completeResponse struct {
	Result bool `pb:"1"`
}

type renewLeaseRequest struct {
	ClientName string `pb:"1"`
}

type getDataEncryptionKeyResponse struct {
	DataEncryptionKey dataEncryptionKey `pb:"1"`
}

type dataEncryptionKey struct {
	KeyID               int32  `pb:"1"`
	BlockPoolID         string `pb:"2"`
	Nonce               []byte `pb:"3"`
	EncryptionKey       []byte `pb:"4"`
	ExpiryDate          int64  `pb:"5"`
	EncryptionAlgorithm string `pb:"6"`
}

// The DataNode's messages.

// handshakeUnknownKey is a value of dataTransferEncryptorMessage.Status.
const handshakeUnknownKey = 1

type dataTransferEncryptorMessage struct {
	Status           int32          `pb:"1"`
	Payload          []byte         `pb:"2"`
	Message          string         `pb:"3,optional"`
	CipherOption     []cipherOption `pb:"4"`
	AccessTokenError bool           `pb:"6,optional"`
}

// aesCounterMode is a value of cipherOption.Suite.
const aesCounterMode = 2

type cipherOption struct {
	Suite  int32  `pb:"1"`
	InKey  []byte `pb:"2,optional"`
	InIV   []byte `pb:"3,optional"`
	OutKey []byte `pb:"4,optional"`
	OutIV  []byte `pb:"5,optional"`
}

type getReplicaVisibleLengthRequest struct {
	Block extendedBlock `pb:"1"`
}

type getReplicaVisibleLengthResponse struct {
	Length int64 `pb:"1"`
}

type baseHeader struct {
	Block extendedBlock `pb:"1"`
	Token ipc.Token     `pb:"2"`
}

type clientOperationHeader struct {
	BaseHeader baseHeader `pb:"1"`
	ClientName string     `pb:"2"`
}

type opReadBlock struct {
	Header clientOperationHeader `pb:"1"`
	Offset int64                 `pb:"2"`
	Len    int64                 `pb:"3"`
}

// Values of opWriteBlock.Stage.
const (
	stageStreamingRecovery = 3
	stageCloseRecovery     = 5
	stageCreate            = 6
)

type opWriteBlock struct {
	Header                clientOperationHeader `pb:"1"`
	Targets               []datanodeInfo        `pb:"2"`
	Stage                 int32                 `pb:"4"`
	PipelineSize          int32                 `pb:"5"`
	MinBytesRcvd          int64                 `pb:"6"`
	MaxBytesRcvd          int64                 `pb:"7"`
	LatestGenerationStamp int64                 `pb:"8"`
	RequestedChecksum     checksum              `pb:"9"`
	StorageType           int32                 `pb:"11"`
	TargetStorageTypes    []int32               `pb:"12"`
	StorageID             string                `pb:"16"`
	TargetStorageIDs      []string              `pb:"17"`
}

// Values of checksum.Type.
const (
	checksumCRC32  = 1
	checksumCRC32C = 2
)

type checksum struct {
	Type             int32 `pb:"1"`
	BytesPerChecksum int32 `pb:"2"`
}

// Statuses that DataNodes and their clients report.
const (
	statusSuccess     = 0
	statusAccessToken = 5
	statusChecksumOK  = 6
)

type blockOpResponse struct {
	Status             int32              `pb:"1"`
	FirstBadLink       string             `pb:"2"`
	ReadOpChecksumInfo readOpChecksumInfo `pb:"4"`
	Message            string             `pb:"5"`
}

type readOpChecksumInfo struct {
	Checksum checksum `pb:"1"`
}

type clientReadStatus struct {
	Status int32 `pb:"1"`
}

type packetHeader struct {
	OffsetInBlock     int64 `pb:"1,fixed"`
	Seqno             int64 `pb:"2,fixed"`
	LastPacketInBlock bool  `pb:"3"`
	DataLen           int32 `pb:"4,fixed"`
	SyncBlock         bool  `pb:"5"`
}

type pipelineAck struct {
	Seqno int64   `pb:"1,zigzag"`
	Reply []int32 `pb:"2"` // a status from each DataNode, in order
}
