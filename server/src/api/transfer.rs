//! Files in and out of queues.

use aws_lc_rs::digest;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::header;
use axum::response::IntoResponse;
use futures::StreamExt;
use muster_engine::Engine;
use muster_model::search::ExportQuery;
use muster_model::transfer::{ExportFormat, ImportOptions, Imported};
use muster_model::{Error, limits};
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Call, Path, Query, authenticate, cut_off, keyed, past_limit};
use super::files::download;
use super::problem::{Answer, Json};

const CHUNK_BYTES: usize = 256 * 1024;

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new().routes(routes!(import_items)).routes(routes!(export_items))
}

/// Import a CSV or TSV file, a workbook, JSON or JSON Lines
#[utoipa::path(
    post, path = "/queues/{name}/import", tag = "Files", params(("name" = String, Path), ImportOptions),
    request_body(content_type = "application/octet-stream"), responses((status = 200, body = Imported))
)]
async fn import_items(
    State(engine): State<Engine>,
    Path(name): Path<String>,
    Query(options): Query<ImportOptions>,
    request: Request,
) -> Answer<Json<Imported>> {
    let (parts, body) = request.into_parts();
    let caller = authenticate(&engine, &parts).await?;
    engine.check_import(&caller, &name).await?;
    let (file, digest) = spool(body).await?;
    let caller = keyed(&engine, engine.reauthenticate(&caller).await?, &parts, digest.as_ref())?;
    Ok(Json(engine.import_items(&caller, &name, file, options).await?))
}

/// Receives the whole file first, so that a slow sender never holds the queue's lock.
async fn spool(body: Body) -> Result<(std::fs::File, digest::Digest), Error> {
    if body.size_hint().lower() > limits::IMPORT_BYTES as u64 {
        return Err(past_limit(limits::IMPORT_BYTES));
    }
    let file = tokio::fs::File::from_std(tempfile::tempfile().map_err(Error::internal)?);
    let mut file = tokio::io::BufWriter::with_capacity(CHUNK_BYTES, file);
    let (mut digest, mut bytes, mut chunks) =
        (digest::Context::new(&digest::SHA256), 0, body.into_data_stream());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| cut_off())?;
        bytes += chunk.len();
        if bytes > limits::IMPORT_BYTES {
            return Err(past_limit(limits::IMPORT_BYTES));
        }
        digest.update(&chunk);
        file.write_all(&chunk).await.map_err(Error::internal)?;
    }
    file.flush().await.map_err(Error::internal)?;
    Ok((file.into_inner().into_std().await, digest.finish()))
}

/// Export the items that match, as CSV, xlsx or JSON Lines
#[utoipa::path(
    get, path = "/queues/{name}/export", tag = "Files", params(("name" = String, Path), ExportQuery),
    responses((status = 200, content(("text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"), ("application/jsonl"))))
)]
async fn export_items(
    Path(name): Path<String>,
    Query(query): Query<ExportQuery>,
    Call(engine, caller, _): Call,
) -> Answer<impl IntoResponse> {
    let media_type = match query.format {
        ExportFormat::Csv => "text/csv; charset=utf-8",
        ExportFormat::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        ExportFormat::Jsonl => "application/jsonl",
    };
    let headers = download(media_type, &format!("{name}.{}", query.format));
    let file = engine.export_items(&caller, &name, query).await?;
    let length = [(header::CONTENT_LENGTH, file.metadata().map_err(Error::internal)?.len())];
    Ok((
        headers,
        length,
        Body::from_stream(ReaderStream::with_capacity(
            tokio::fs::File::from_std(file),
            CHUNK_BYTES,
        )),
    ))
}
