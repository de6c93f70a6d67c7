# All methods compared: on simulated instances, and side by side on measured data.

from nca_core.config.solver_study import SolverStudy

SOLVERS = CONFIG.studies.solvers or SolverStudy()
SOLVER_RESULTS = f"{RESULTS}/studies/solvers"
# The job that summarises the instances also solves them, if they are only one chunk.
SOLVER_CHUNKS = chunks(SOLVERS.instances, SOLVERS.chunk_size)
SOLVER_CHUNKS = SOLVER_CHUNKS if len(SOLVER_CHUNKS) > 1 else []
INSTANCES = {
    "design": SOLVERS.design.plain(),
    "levels": SOLVERS.levels(),
    "methods": SOLVERS.methods,
    "seed": CONFIG.seed,
}
SOLVER_MB = (
    700 + SOLVERS.design.genes * (SOLVERS.design.samples + SOLVERS.design.regulators) // 4000
)
YEAST = {"expression": source_file("yeast_expression"), "network": source_file("yeast_network")}
SOLVER_DATA = SOLVERS.plain()["data"] | ({"yeast": YEAST} if SOLVERS.yeast else {})
solver_data = lambda wildcards: SOLVER_DATA[wildcards.data]


rule solve_instances:
    output:
        scores=f"{SOLVER_RESULTS}/chunks/scores_{{chunk}}.tsv",
        times=f"{SOLVER_RESULTS}/chunks/times_{{chunk}}.tsv",
    log:
        f"{LOGS}/solve_instances/{{chunk}}.log",
    threads: 1
    resources:
        mem_mb=SOLVER_MB,
        runtime=60,
    params:
        study=INSTANCES,
        instances=replicates_in,
        code=code("solve_instances.py"),
    script:
        "../scripts/solve_instances.py"


rule summarise_solvers:
    input:
        scores=expand(rules.solve_instances.output.scores, chunk=SOLVER_CHUNKS),
        times=expand(rules.solve_instances.output.times, chunk=SOLVER_CHUNKS),
    output:
        scores=f"{SOLVER_RESULTS}/simulated_instances.tsv",
        recovery=figure(f"{SOLVER_RESULTS}/simulated_recovery"),
        times=figure(f"{SOLVER_RESULTS}/simulated_times"),
    log:
        f"{LOGS}/summarise_solvers.log",
    threads: 1
    resources:
        mem_mb=SOLVER_MB,
        runtime=60,
    params:
        study=INSTANCES,
        instances=[] if SOLVER_CHUNKS else list(range(SOLVERS.instances)),
        code=code("summarise_solvers.py"),
    script:
        "../scripts/summarise_solvers.py"


rule compare_solvers:
    input:
        unpack(solver_data),
    output:
        figure=figure(f"{SOLVER_RESULTS}/{{data}}/comparison"),
        times=f"{SOLVER_RESULTS}/{{data}}/times.tsv",
    log:
        f"{LOGS}/compare_solvers/{{data}}.log",
    wildcard_constraints:
        data=one_of(SOLVER_DATA),
    threads: 1
    resources:
        mem_mb=memory(700, 20),
        runtime=60,
    params:
        methods=SOLVERS.methods,
        seed=CONFIG.seed,
        content=content(solver_data),
        code=code("compare_solvers.py"),
    script:
        "../scripts/compare_solvers.py"


if CONFIG.studies.solvers:
    publish(
        f"{SOLVER_RESULTS}/simulated_recovery.png",
        "studies",
        "Methods compared",
        "Recovery on simulated instances",
        "How far each method's activities and strengths lie from the planted ones; lower is "
        "better. Each column varies one factor. Bars are 95% bootstrap intervals over instances.",
    )
    publish(
        f"{SOLVER_RESULTS}/simulated_times.png",
        "studies",
        "Methods compared",
        "Time on simulated instances",
        "CPU time of each solver on one thread. Unlike the other results, it varies between runs.",
    )
    for name in SOLVER_DATA:
        publish(
            f"{SOLVER_RESULTS}/{name}/comparison.png",
            "studies",
            "Methods compared",
            f"Side by side on {name}",
            "Each method's error on the fitted samples and on samples held out in 5 folds, and "
            "how well the methods agree. A method that is blank refused the data; the table "
            "beside the figure says why.",
        )
