//! A web server on loopback that answers as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct Request {
    /// With its query.
    pub path: String,
    pub authorization: Option<String>,
    pub body: String,
}

pub enum Answer {
    Body(Vec<u8>),
    /// A status, and header lines that each end in CRLF.
    Status(u16, String),
    /// A body, and such header lines.
    Headed(String, Vec<u8>),
    /// Half of this body, and then the connection is closed.
    Cut(Vec<u8>),
    /// Half of this body, and then silence until the client leaves.
    Stall(Vec<u8>),
}

impl Answer {
    /// What a static host of `folder` answers.
    pub fn file(folder: &Path, request: &Request) -> Self {
        let path = request.path.split('?').next().unwrap_or_default().trim_start_matches('/');
        std::fs::read(folder.join(path)).map_or_else(|_| Self::status(404), Self::Body)
    }

    pub fn status(status: u16) -> Self {
        Self::Status(status, String::new())
    }
}

pub struct Server {
    pub port: u16,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `answer` also gets the number of requests before this one.
    pub fn start(answer: impl Fn(&Request, usize) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
        let server = Self { port: listener.local_addr().expect("an address").port(), seen: Arc::default() };
        let (seen, answer) = (server.seen.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (seen, answer) = (seen.clone(), answer.clone());
                std::thread::spawn(move || {
                    let request = read(&stream)?;
                    let mut seen = seen.lock().ok()?;
                    let before = seen.len();
                    seen.push(request.clone());
                    drop(seen);
                    write(stream, answer(&request, before)).ok()
                });
            }
        });
        server
    }

    pub fn of_folder(folder: &Path) -> Self {
        let folder = folder.to_owned();
        Self::start(move |request, _| Answer::file(&folder, request))
    }

    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.host())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().expect("no panic").clone()
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut input = BufReader::new(stream);
    let lines: Vec<_> = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| lines.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut body = String::new();
    input
        .take(header("content-length").map_or(Some(0), |length| length.parse().ok())?)
        .read_to_string(&mut body)
        .ok()?;
    let path = lines.first()?.split(' ').nth(1)?.to_owned();
    Some(Request { path, authorization: header("authorization").map(str::to_owned), body })
}

fn write(mut stream: TcpStream, answer: Answer) -> std::io::Result<()> {
    let (status, headers, body, sent) = match &answer {
        Answer::Status(status, headers) => (*status, headers.as_str(), &[][..], 0),
        Answer::Body(body) => (200, "", &body[..], body.len()),
        Answer::Headed(headers, body) => (200, headers.as_str(), &body[..], body.len()),
        Answer::Cut(body) | Answer::Stall(body) => (200, "", &body[..], body.len() / 2),
    };
    let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
    stream.write_all(&[head.as_bytes(), &body[..sent]].concat())?;
    if matches!(answer, Answer::Stall(_)) {
        stream.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}
