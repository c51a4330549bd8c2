// The board, the graph and the timeline.
import { count, translated } from './translated';

const phases: Partial<Record<string, string>> = {
  preparing: 'Preparing',
  working: 'Working',
  auditing: 'Auditing',
  verifying: 'Running checks',
  merging: 'Merging',
  cancelling: 'Cancelling',
};

/** By an approval's code. */
const asksFor: Partial<Record<string, string>> = {
  questions: 'Has questions for you',
  plan: 'Proposes a plan',
  not_accepted: 'Not accepted: your decision',
};

export const words = translated(
  {
    none: 'This run has no tasks yet',
    noneHelp: 'Add a card, or let your main agent create tasks over MCP.',
    filter: 'Filter tasks',
    stuck: 'Did not complete',
    attempt: (number: number) => `attempt ${number}`,
    phases,
    waitsFor: (ids: string, more: number) => `Waits for ${ids}${more ? ` and ${more} more` : ''}`,
    waitsForClaim: 'Waits for an outside agent',
    waitsForResume: 'Waits for the run to resume',
    ready: 'Ready, waits for its turn',
    asks: 'Asks for your decision',
    asksFor,
    waitsForRun: (run: string) => `Queued behind ${run}`,
    waitsForBudget: 'Waits for a higher budget',

    graph: 'Dependencies between the tasks. The arrow keys pan, and + and - zoom.',
    zoomIn: 'Zoom in',
    zoomOut: 'Zoom out',
    fit: 'Fit to the window',
    criticalPath: 'Critical path',
    criticalHelp: 'The longest chain of tasks, by the time that they took or are likely to take',
    pathLength: (tasks: number, time: string) => `${count(tasks, 'task')}${time && `, ${time}`}`,

    noAttempts: 'Nothing has started yet',
    noAttemptsHelp: 'Each attempt appears here with its time, tokens and cost.',
    attempts: 'Attempts',
    task: 'Task',
    time: 'Time',
    tokens: 'Tokens',
    cost: 'Cost',
    total: (attempts: number) => count(attempts, 'attempt'),
  },
  {
    none: '此运行还没有任务',
    noneHelp: '添加一张任务卡，或让你的主智能体通过 MCP 创建任务。',
    filter: '筛选任务',
    stuck: '未能完成',
    attempt: (number) => `第 ${number} 次尝试`,
    phases: {
      preparing: '准备中',
      working: '工作中',
      auditing: '审计中',
      verifying: '检查中',
      merging: '合并中',
      cancelling: '取消中',
    },
    waitsFor: (ids, more) => `等待 ${ids}${more ? ` 及另外 ${more} 个` : ''}`,
    waitsForClaim: '等待外部智能体认领',
    waitsForResume: '等待运行继续',
    ready: '已就绪，排队中',
    asks: '等待你的决定',
    asksFor: { questions: '有问题要问你', plan: '提出了计划', not_accepted: '未通过验收，等待你的决定' },
    waitsForRun: (run) => `排在 ${run} 之后`,
    waitsForBudget: '等待提高预算',

    graph: '任务之间的依赖关系。方向键平移，+ 和 - 缩放。',
    zoomIn: '放大',
    zoomOut: '缩小',
    fit: '适应窗口',
    criticalPath: '关键路径',
    criticalHelp: '按已用或预计用时计算的最长任务链',
    pathLength: (tasks, time) => `${tasks} 个任务${time && `，${time}`}`,

    noAttempts: '还没有任务开始',
    noAttemptsHelp: '每次尝试及其用时、Token 和费用都会显示在这里。',
    attempts: '尝试',
    task: '任务',
    time: '用时',
    tokens: 'Token',
    cost: '费用',
    total: (attempts) => `共 ${attempts} 次尝试`,
  },
);
